# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "hostprocesses"
spec:
  resources:
  - group: "socialweb.computer"
    name: "hostprocesses"
    schema: "ha40e728b39ac045d.hostprocesses.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "openbaoservers"
    schema: "hd3b8ff8d689a63af.openbaoservers.socialweb.computer"
    storage:
      crd: {}
  maximalPermissionPolicy:
    local: {}
  permissionClaims:
  - group: ""
    resource: "secrets"
    verbs:
    - "list"
    - "create"
    - "patch"
    - "delete"
    defaultSelector:
      matchLabels:
        app.kubernetes.io/managed-by: "tenure"
