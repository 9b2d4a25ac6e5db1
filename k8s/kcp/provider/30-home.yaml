# The home namespace holds the ledger and the replicas' Leases. Give no tenant access to it.
apiVersion: v1
kind: Namespace
metadata:
  name: tenure-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenure
  namespace: tenure-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tenure
  namespace: tenure-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [socialweb.computer]
    resources: [subnetpools, portpools]
    verbs: [get, list, watch]
  - apiGroups: [socialweb.computer]
    resources: [subnetpools/status, portpools/status]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tenure
  namespace: tenure-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenure}
subjects:
  - {kind: ServiceAccount, name: tenure, namespace: tenure-system}
