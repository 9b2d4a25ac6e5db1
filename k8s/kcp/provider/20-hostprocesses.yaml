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
    schema: "hc11ff7f72f72a83a.openbaoservers.socialweb.computer"
    storage:
      crd: {}
  maximalPermissionPolicy:
    local: {}
