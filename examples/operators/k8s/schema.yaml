apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: schemas.example.com}
spec:
  group: example.com
  names: {kind: Schema, plural: schemas}
  scope: Namespaced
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
              required: [secret]
              properties:
                secret: {type: string}
            status:
              type: object
              properties:
                user: {type: string}
                error: {type: string}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: schema-operator}
rules:
  - {apiGroups: [example.com], resources: [schemas], verbs: [get, list, watch, patch]}
  - {apiGroups: [example.com], resources: [schemas/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
