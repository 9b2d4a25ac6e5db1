# Give a tenant one of these in its namespace, with a RoleBinding. Whoever has the usual role admin,
# edit or view there has them already. Neither can write a status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-tenant
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [socialweb.computer]
    resources:
      - subnetleases
      - portleases
      - poolviews
      - clusters
      - childapplications
      - hostprocesses
      - openbaoservers
      - guestidentitygrants
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  # Refusals and failed runs, for `kubectl describe`.
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [socialweb.computer]
    resources:
      - subnetleases
      - portleases
      - poolviews
      - clusters
      - childapplications
      - hostprocesses
      - openbaoservers
      - guestidentitygrants
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
