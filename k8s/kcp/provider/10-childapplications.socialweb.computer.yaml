# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "h221ad942f8420eee.childapplications.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "ChildApplication"
    plural: "childapplications"
    singular: "childapplication"
    listKind: "ChildApplicationList"
    categories:
    - "tenure"
  scope: "Cluster"
  versions:
  - additionalPrinterColumns:
    - name: "App"
      type: "string"
      jsonPath: ".spec.app"
    - name: "Ready"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
    - name: "Reason"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
    - name: "Workspace"
      type: "string"
      jsonPath: ".status.workspace"
    - name: "Message"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      description: "A ChildApplication reports on one application of a MarketNetwork: its workspace, its core process and its components. It creates and deletes nothing."
      properties:
        spec:
          description: "Which application to report on."
          properties:
            app:
              description: "Required. The application's name in the network: a DNS label."
              pattern: "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
              type: "string"
              maxLength: 4096
            networkRef:
              description: "Required. The MarketNetwork, in this workspace."
              properties:
                name:
                  description: "The MarketNetwork's name."
                  minLength: 1
                  type: "string"
                  maxLength: 4096
              required:
              - "name"
              type: "object"
            placement:
              description: "The path of the application's workspace, below this one. Default: the child named like the app. A single label has no effect."
              maxLength: 1024
              pattern: "^$|^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(:[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$"
              type: "string"
            profile:
              description: "For other tools. Tenure does not read it."
              type: "string"
              maxLength: 4096
          required:
          - "app"
          - "networkRef"
          type: "object"
        status:
          description: "What was found."
          properties:
            components:
              description: "The first 256 components, by kind and name. All count for Ready."
              items:
                properties:
                  kind:
                    description: "The component's kind."
                    type: "string"
                  name:
                    description: "The component's name."
                    type: "string"
                  ready:
                    description: "Whether it reports that it works."
                    type: "boolean"
                type: "object"
              type: "array"
            conditions:
              description: "Failed, Orphaned, Progressing and Ready. Exactly one is True."
              items:
                properties:
                  lastTransitionTime:
                    description: "When status last changed (RFC 3339, UTC)."
                    type: "string"
                  message:
                    description: "Why, for people."
                    type: "string"
                  observedGeneration:
                    description: "The metadata.generation that this describes."
                    format: "int64"
                    type: "integer"
                  reason:
                    description: "Why, in one CamelCase word that programs can match."
                    type: "string"
                  status:
                    description: "True, False or Unknown."
                    type: "string"
                  type:
                    description: "The aspect reported on, such as Ready."
                    type: "string"
                type: "object"
              type: "array"
            coreRef:
              description: "The core HostProcess's unit, or else its name."
              type: "string"
            observedGeneration:
              description: "The metadata.generation that this describes."
              format: "int64"
              type: "integer"
            workspace:
              description: "The path of the application's workspace, even if it is missing."
              type: "string"
          type: "object"
          x-kubernetes-map-type: "atomic"
      type: "object"
      x-kubernetes-validations:
      - message: "spec is required"
        rule: "oldSelf.hasValue() || has(self.spec)"
        optionalOldSelf: true
    served: true
    storage: true
    subresources:
      status: {}
