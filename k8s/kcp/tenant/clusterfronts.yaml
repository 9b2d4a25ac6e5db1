# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIBinding"
metadata:
  name: "clusterfronts"
spec:
  reference:
    export:
      path: "root:socialweb-provider"
      name: "clusterfronts"
