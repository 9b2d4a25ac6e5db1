# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "clusterfronts"
spec:
  resources:
  - group: "socialweb.computer"
    name: "clusters"
    schema: "hb48bc466985c7165.clusters.socialweb.computer"
    storage:
      crd: {}
