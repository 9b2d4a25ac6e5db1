# Apply this in the provider workspace, after `tenure install`, which leaves all of it alone.
# On kcp a kind of one's own is cluster-scoped. A schema cannot change, so its name has a version.
apiVersion: apis.kcp.io/v1alpha1
kind: APIResourceSchema
metadata: {name: v1.sites.example.com}
spec:
  group: example.com
  names: {kind: Site, listKind: SiteList, plural: sites, singular: site}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [host]
            properties: {host: {type: string}}
          status:
            type: object
            properties: {url: {type: string}}
---
apiVersion: apis.kcp.io/v1alpha2
kind: APIExport
metadata: {name: sites}
spec:
  resources:
    - {group: example.com, name: sites, schema: v1.sites.example.com, storage: {crd: {}}}
---
# A controller of a built-in kind needs no schema, but a claim.
apiVersion: apis.kcp.io/v1alpha2
kind: APIExport
metadata: {name: greetings}
spec:
  permissionClaims:
    - {resource: configmaps, verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: example-operator}
rules:
  - apiGroups: [apis.kcp.io]
    resources: [apiexports/content]
    resourceNames: [sites, greetings]
    verbs: [get, list, watch, create, update, patch, delete]
---
# The application runs as the account that `tenure install` makes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: example-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: example-operator}
subjects:
  - {kind: ServiceAccount, name: tenure, namespace: tenure-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: example-bind}
rules:
  - apiGroups: [apis.kcp.io]
    resources: [apiexports]
    resourceNames: [sites, greetings]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: example-bind}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: example-bind}
subjects:
  - {kind: Group, apiGroup: rbac.authorization.k8s.io, name: "tenure:tenants"}
