# Give a tenant one of these in its namespace, with a RoleBinding. Neither can write a status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-tenant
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
