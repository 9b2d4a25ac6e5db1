apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  # To notice a kind that is installed later.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To note a pool that overlaps the addresses of Services.
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list, watch]
  # The ConfigMap that a lease asks for.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [socialweb.computer]
    resources: [poolviews]
    verbs: [get, list, watch]
  # For the credentials that a client or grant asks for. Without this rule, only that fails.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, create, patch, delete]
  # Mirrors of host-side leases, and the process of an OpenBaoServer.
  - apiGroups: [socialweb.computer]
    resources: [subnetleases, portleases, hostprocesses]
    verbs: [get, list, watch, create, patch, delete]
  # Patched for a finalizer, and for the annotation that ties a server to its data.
  - apiGroups: [socialweb.computer]
    resources: [childapplications, openbaoservers]
    verbs: [get, list, watch, patch]
  - apiGroups: [socialweb.computer]
    resources: [clusters, guestidentitygrants]
    verbs: [get, list, watch]
  - apiGroups: [socialweb.computer]
    resources:
      - subnetleases/status
      - portleases/status
      - poolviews/status
      - clusters/status
      - childapplications/status
      - hostprocesses/status
      - openbaoservers/status
      - guestidentitygrants/status
    verbs: [patch]
  # What a ChildApplication reports on.
  - apiGroups: [socialweb.computer]
    resources:
      - marketnetworks
      - bidders
      - dispatchertlses
      - gatewayapis
      - guestcontrolplanes
      - ingressproxies
      - pds
      - plcs
      - relays
      - requesters
      - sshservers
    verbs: [get, list, watch]
  - apiGroups: [policy.socialweb.computer]
    resources: [policyengines]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure}
subjects:
  - {kind: ServiceAccount, name: tenure, namespace: tenure-system}
