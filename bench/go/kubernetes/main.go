// The peer on Kubernetes. Arguments: a kubeconfig, then "plain", "finalizer" or "wait URL WORKERS".
package main

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"strconv"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"peer/lease"
)

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	operator := lease.Must(manager.New(lease.Config(os.Args[1]), manager.Options{
		Scheme:  lease.Scheme(),
		Metrics: server.Options{BindAddress: "127.0.0.1:0"},
		Cache:   cache.Options{DefaultTransform: cache.TransformStripManagedFields(), DefaultUnsafeDisableDeepCopy: new(true)},
	}))
	counter := lease.Counter{Finalizer: os.Args[2] == "finalizer"}
	workers := lease.Workers
	run := func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
		return reconcile.Result{}, counter.Reconcile(ctx, operator.GetClient(), request.NamespacedName, request.Namespace)
	}
	if os.Args[2] == "wait" {
		workers = lease.Must(strconv.Atoi(os.Args[4]))
		run = func(context.Context, reconcile.Request) (reconcile.Result, error) {
			answer, err := http.Get(os.Args[3])
			if err != nil {
				return reconcile.Result{}, err
			}
			return reconcile.Result{}, answer.Body.Close()
		}
	}
	lease.Must(builder.ControllerManagedBy(operator).
		For(&lease.SubnetLease{}, builder.WithPredicates(lease.Changes)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Build(reconcile.Func(run)))
	lease.Must(0, operator.Start(signals.SetupSignalHandler()))
}
