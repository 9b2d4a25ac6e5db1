# The pods' own account. It has one role for each controller that they run, so it can start no
# process on the host. The account `tenure`, which has every right, is for the host's replica.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenure-deployment
  namespace: tenure-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenure-deployment
  namespace: tenure-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenure}
subjects:
  - {kind: ServiceAccount, name: tenure-deployment, namespace: tenure-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-replica
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To mark the host's objects as Unknown while no replica runs there.
  - apiGroups: [socialweb.computer]
    resources: [clusters, hostprocesses, openbaoservers, guestidentitygrants]
    verbs: [list]
  - apiGroups: [socialweb.computer]
    resources:
      - clusters/status
      - hostprocesses/status
      - openbaoservers/status
      - guestidentitygrants/status
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure-replica
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure-replica}
subjects:
  - {kind: ServiceAccount, name: tenure-deployment, namespace: tenure-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-subnetlease
  labels: {socialweb.computer/controller: subnetlease}
rules:
  - apiGroups: [socialweb.computer]
    resources: [subnetleases]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [socialweb.computer]
    resources: [poolviews]
    verbs: [get, list, watch]
  - apiGroups: [socialweb.computer]
    resources: [subnetleases/status, poolviews/status]
    verbs: [patch]
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list, watch]
  # The ConfigMap that a lease asks for.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure-subnetlease
  labels: {socialweb.computer/controller: subnetlease}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure-subnetlease}
subjects:
  - {kind: ServiceAccount, name: tenure-deployment, namespace: tenure-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-childapplication
  labels: {socialweb.computer/controller: childapplication}
rules:
  - apiGroups: [socialweb.computer]
    resources: [childapplications]
    verbs: [get, list, watch, patch]
  - apiGroups: [socialweb.computer]
    resources: [childapplications/status]
    verbs: [patch]
  - apiGroups: [socialweb.computer]
    resources:
      - hostprocesses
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
  name: tenure-childapplication
  labels: {socialweb.computer/controller: childapplication}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure-childapplication}
subjects:
  - {kind: ServiceAccount, name: tenure-deployment, namespace: tenure-system}
