# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "hostprocesses"
spec:
  resources:
  - group: "socialweb.computer"
    name: "hostprocesses"
    schema: "h14342a299314d778.hostprocesses.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "openbaoservers"
    schema: "he1ba64d4fc0de0b1.openbaoservers.socialweb.computer"
    storage:
      crd: {}
