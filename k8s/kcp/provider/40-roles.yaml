apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure
rules:
  # Every call to an export's virtual workspace is authorised by its verb here.
  - apiGroups: [apis.kcp.io]
    resources: [apiexports/content]
    resourceNames: [applications, clusterfronts, clusters, hostprocesses, computevms, policy, rootview]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apis.kcp.io]
    resources: [apiexportendpointslices, apiexports]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure}
subjects:
  - {kind: ServiceAccount, name: tenure, namespace: tenure-system}
---
# Lets a user who runs Tenure into this workspace at all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure-access
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kcp:workspace:access"}
subjects:
  - {kind: ServiceAccount, name: tenure, namespace: tenure-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenure-bind
rules:
  - apiGroups: [apis.kcp.io]
    resources: [apiexports]
    resourceNames: [applications, clusterfronts, clusters, hostprocesses, computevms]
    verbs: [bind]
---
# Who may bind the exports in a workspace of their own. An install keeps subjects that you add.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tenure-bind
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenure-bind}
subjects:
  - {kind: Group, apiGroup: rbac.authorization.k8s.io, name: "tenure:tenants"}
