# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "rbac.authorization.k8s.io/v1"
kind: "ClusterRoleBinding"
metadata:
  name: "tenure-tenant-policy"
roleRef:
  apiGroup: "rbac.authorization.k8s.io"
  kind: "ClusterRole"
  name: "tenure-tenant-policy"
subjects:
- apiGroup: "rbac.authorization.k8s.io"
  kind: "Group"
  name: "apis.kcp.io:binding:system:authenticated"
