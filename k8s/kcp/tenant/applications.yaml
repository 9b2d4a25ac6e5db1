# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIBinding"
metadata:
  name: "applications"
spec:
  reference:
    export:
      path: "root:socialweb-provider"
      name: "applications"
  permissionClaims:
  - resource: "configmaps"
    verbs:
    - "get"
    - "list"
    - "watch"
    - "create"
    - "update"
    - "patch"
    - "delete"
    state: "Accepted"
    selector:
      matchAll: true
