// Package lease is Tenure's main job on controller-runtime, written for speed: no deep copies from
// the cache, no managed fields in it, no rate limit, hand-made merge patches and metadata-only answers.
package lease

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Workers is how many reconciles run at once. More gain nothing, as the server is the limit.
const Workers = 32

const finalizer = "socialweb.computer/lease"

var version = schema.GroupVersion{Group: "socialweb.computer", Version: "v1alpha1"}

// SubnetLease has only the fields that the reconciler reads.
type SubnetLease struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterRef struct {
			Name string `json:"name"`
		} `json:"clusterRef"`
		Purpose string `json:"purpose"`
	} `json:"spec"`
	Status struct {
		Prefix string `json:"prefix"`
	} `json:"status"`
}

// SubnetLeaseList is a page of them.
type SubnetLeaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []SubnetLease `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *SubnetLease) DeepCopyObject() runtime.Object {
	copied := *l
	l.ObjectMeta.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

// DeepCopyObject implements runtime.Object.
func (l *SubnetLeaseList) DeepCopyObject() runtime.Object {
	copied := *l
	copied.Items = make([]SubnetLease, len(l.Items))
	for n := range l.Items {
		copied.Items[n] = *l.Items[n].DeepCopyObject().(*SubnetLease)
	}
	return &copied
}

// Scheme knows the kind.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(version, &SubnetLease{}, &SubnetLeaseList{})
	metav1.AddToGroupVersion(scheme, version)
	return scheme
}

// Config reads a kubeconfig, and lifts the client's rate limit.
func Config(kubeconfig string) *rest.Config {
	config := Must(clientcmd.BuildConfigFromFlags("", kubeconfig))
	config.QPS = -1
	config.DisableCompression = true
	return config
}

// Changes passes all but the echoes of the reconciler's own writes. A deletion raises the generation.
var Changes = predicate.GenerationChangedPredicate{}

// Counter hands blocks out in turn, and keeps no durable record.
type Counter struct {
	// Finalizer adds the write that the peer needs to free blocks reliably.
	Finalizer bool
	next      atomic.Int32
}

// Reconcile gives one lease a block.
func (c *Counter) Reconcile(ctx context.Context, api client.Client, key client.ObjectKey, workspace string) error {
	var lease SubnetLease
	if err := api.Get(ctx, key, &lease); err != nil {
		return client.IgnoreNotFound(err)
	}
	answer := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: key.Name, Namespace: key.Namespace, ResourceVersion: lease.ResourceVersion}}
	answer.SetGroupVersionKind(version.WithKind("SubnetLease"))
	if wanted := lease.DeletionTimestamp == nil; c.Finalizer && wanted != slices.Contains(lease.Finalizers, finalizer) {
		finalizers := slices.DeleteFunc(slices.Clone(lease.Finalizers), func(each string) bool { return each == finalizer })
		if wanted {
			finalizers = append(finalizers, finalizer)
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"finalizers":%s}}`, lease.ResourceVersion, Must(json.Marshal(finalizers)))
		if err := api.Patch(ctx, answer, client.RawPatch(types.MergePatchType, patch)); err != nil {
			return err
		}
	}
	if lease.Status.Prefix != "" || lease.DeletionTimestamp != nil {
		return nil
	}
	block := c.next.Add(1) - 1
	holder := Must(json.Marshal("root:" + workspace + "/" + lease.Spec.ClusterRef.Name + "/" + lease.Spec.Purpose))
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%[1]q},"status":{"phase":"Allocated","prefix":"%[2]s.0/24",`+
		`"gateway":"%[2]s.1","pool":"default","holderRef":%[3]s,"allocatedAt":%[4]q,"observedGeneration":%[5]d,`+
		`"conditions":[{"type":"Ready","status":"True","reason":"Allocated","message":"the ledger holds %[2]s.0/24 for this lease",`+
		`"observedGeneration":%[5]d,"lastTransitionTime":%[4]q}]}}`,
		answer.ResourceVersion, fmt.Sprintf("10.%d.%d", block>>8, block&255), holder, time.Now().UTC().Format(time.RFC3339), lease.Generation)
	return api.Status().Patch(ctx, answer, client.RawPatch(types.MergePatchType, patch))
}

// Must ends the program on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
