# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "hostprocesses"
spec:
  resources:
  - group: "socialweb.computer"
    name: "hostprocesses"
    schema: "hd590ba33b5056316.hostprocesses.socialweb.computer"
    storage:
      crd: {}
