# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIBinding"
metadata:
  name: "hostprocesses"
spec:
  reference:
    export:
      path: "root:socialweb-provider"
      name: "hostprocesses"
  permissionClaims:
  - group: ""
    resource: "secrets"
    verbs:
    - "list"
    - "create"
    - "patch"
    - "delete"
    selector:
      matchLabels:
        app.kubernetes.io/managed-by: "tenure"
    state: "Accepted"
