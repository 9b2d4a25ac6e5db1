# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "computevms"
spec:
  resources:
  - group: "socialweb.computer"
    name: "guestidentitygrants"
    schema: "h7224cad9336e1656.guestidentitygrants.socialweb.computer"
    storage:
      crd: {}
  maximalPermissionPolicy:
    local: {}
