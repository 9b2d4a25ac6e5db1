# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "hostprocesses"
spec:
  resources:
  - group: "socialweb.computer"
    name: "hostprocesses"
    schema: "h362cb5706986a19c.hostprocesses.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "openbaoservers"
    schema: "h767a6772101742c4.openbaoservers.socialweb.computer"
    storage:
      crd: {}
  maximalPermissionPolicy:
    local: {}
