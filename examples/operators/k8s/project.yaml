apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: projects.example.com}
spec:
  group: example.com
  names: {kind: Project, plural: projects}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [owner]
              properties:
                owner: {type: string}
                pods: {type: integer, minimum: 0, default: 10}
            status:
              type: object
              properties:
                namespace: {type: string}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: project-operator}
rules:
  - {apiGroups: [example.com], resources: [projects], verbs: [get, list, watch]}
  - {apiGroups: [example.com], resources: [projects/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - apiGroups: [""]
    resources: [namespaces, resourcequotas]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [edit]
    verbs: [bind]
