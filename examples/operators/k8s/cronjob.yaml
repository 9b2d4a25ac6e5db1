apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: cronjobs.example.com}
spec:
  group: example.com
  names: {kind: CronJob, plural: cronjobs}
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
              required: [schedule, job]
              properties:
                schedule: {type: string}
                suspend: {type: boolean}
                concurrency: {type: string, enum: [Allow, Forbid, Replace], default: Allow}
                history: {type: integer, minimum: 0, default: 3}
                job: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                lastScheduleTime: {type: string, format: date-time}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: cronjob-operator}
rules:
  - {apiGroups: [example.com], resources: [cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [example.com], resources: [cronjobs/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
