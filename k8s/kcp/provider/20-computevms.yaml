# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "computevms"
spec:
  resources:
  - group: "socialweb.computer"
    name: "guestidentitygrants"
    schema: "h1fd17db2a16aa1e1.guestidentitygrants.socialweb.computer"
    storage:
      crd: {}
