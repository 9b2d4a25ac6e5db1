// The peer on kcp, through kcp's own multicluster provider. Arguments: a kubeconfig, "plain" or
// "finalizer", the URL of the provider workspace, and the name of the export.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/kcp-dev/multicluster-provider/apiexport"
	apis "github.com/kcp-dev/sdk/apis/apis/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcbuilder "sigs.k8s.io/multicluster-runtime/pkg/builder"
	mcmanager "sigs.k8s.io/multicluster-runtime/pkg/manager"
	mcreconcile "sigs.k8s.io/multicluster-runtime/pkg/reconcile"

	"peer/lease"
)

func main() {
	log.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	config := lease.Config(os.Args[1])
	config.Host = os.Args[3]
	scheme := lease.Scheme()
	lease.Must(0, apis.AddToScheme(scheme))
	provider := lease.Must(apiexport.New(config, os.Args[4], apiexport.Options{Scheme: scheme}))
	operator := lease.Must(mcmanager.New(config, provider, manager.Options{Scheme: scheme, Metrics: server.Options{BindAddress: "127.0.0.1:0"}}))
	counter := lease.Counter{Finalizer: os.Args[2] == "finalizer"}
	run := func(ctx context.Context, request mcreconcile.Request) (reconcile.Result, error) {
		cluster, err := operator.GetCluster(ctx, request.ClusterName)
		if err != nil {
			return reconcile.Result{}, err
		}
		return reconcile.Result{}, counter.Reconcile(ctx, cluster.GetClient(), request.NamespacedName, string(request.ClusterName))
	}
	lease.Must(mcbuilder.ControllerManagedBy(operator).
		For(&lease.SubnetLease{}, mcbuilder.WithPredicates(lease.Changes)).
		WithOptions(controller.TypedOptions[mcreconcile.Request]{MaxConcurrentReconciles: lease.Workers}).
		Build(mcreconcile.Func(run)))
	lease.Must(0, operator.Start(signals.SetupSignalHandler()))
}
