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
    schema: "h54ee7ba42f00ce5b.openbaoservers.socialweb.computer"
    storage:
      crd: {}
