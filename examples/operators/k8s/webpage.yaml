apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: webpages.example.com}
spec:
  group: example.com
  names: {kind: WebPage, plural: webpages}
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
              required: [html]
              properties:
                html: {type: string}
                exposed: {type: boolean}
            status:
              type: object
              properties:
                configMap: {type: string}
                errorMessage: {type: string}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: webpage-operator}
rules:
  - {apiGroups: [example.com], resources: [webpages], verbs: [get, list, watch]}
  - {apiGroups: [example.com], resources: [webpages/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - apiGroups: [""]
    resources: [configmaps, services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
