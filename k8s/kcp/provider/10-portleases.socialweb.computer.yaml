# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "ha449d09fee6cf7d8.portleases.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "PortLease"
    plural: "portleases"
    singular: "portlease"
    listKind: "PortLeaseList"
    categories:
    - "tenure"
  scope: "Cluster"
  versions:
  - additionalPrinterColumns:
    - name: "Purpose"
      type: "string"
      jsonPath: ".spec.purpose"
    - name: "Port"
      type: "integer"
      jsonPath: ".status.port"
    - name: "Phase"
      type: "string"
      jsonPath: ".status.phase"
    - name: "Holder"
      type: "string"
      jsonPath: ".status.holderRef"
    - name: "Reason"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
    - name: "Pool"
      type: "string"
      jsonPath: ".status.pool"
      priority: 1
    - name: "Message"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      description: "A PortLease holds one host port from the platform's pools until it is deleted."
      properties:
        spec:
          description: "What is asked for. Every field is optional."
          properties:
            clusterRef:
              description: "The Cluster that the port is for. It need not exist."
              properties:
                group:
                  description: "The Cluster's API group. Informational."
                  type: "string"
                  maxLength: 4096
                kind:
                  description: "Usually Cluster. Informational."
                  type: "string"
                  maxLength: 4096
                name:
                  description: "The Cluster's name: at most 253 characters, no slash."
                  pattern: "^[\\s\\pZ]*([^/]{0,253})[\\s\\pZ]*$"
                  type: "string"
                  maxLength: 4096
                workspace:
                  description: "If set, the path of the lease's own workspace."
                  type: "string"
                  maxLength: 4096
              type: "object"
            configMap:
              description: "The name of a ConfigMap to keep the granted values in. One that exists is never taken over."
              pattern: "^[\\s\\pZ]*(|[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?)[\\s\\pZ]*$"
              type: "string"
              maxLength: 4096
            pool:
              description: "The pool to take it from. Default: the one that contains port, else the first that is open to this workspace."
              pattern: "^[\\s\\pZ]*(|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)[\\s\\pZ]*$"
              type: "string"
              maxLength: 4096
            port:
              description: "A particular port. The lease waits until it is free."
              format: "int64"
              maximum: 65535.0
              minimum: 0.0
              type: "integer"
            purpose:
              description: "What the port is for: at most 253 characters, no slash."
              pattern: "^[\\s\\pZ]*([^/]{0,253})[\\s\\pZ]*$"
              type: "string"
              maxLength: 4096
          type: "object"
        status:
          description: "What was granted. Edits are rewritten from the ledger."
          properties:
            allocatedAt:
              description: "When the port was granted (RFC 3339, UTC)."
              type: "string"
            conditions:
              description: "Ready is True once the spec is met; otherwise it says why not."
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
            configMap:
              description: "The ConfigMap that the lease has made."
              type: "string"
            holderRef:
              description: "The grant's key: workspace/cluster/purpose."
              type: "string"
            observedGeneration:
              description: "The metadata.generation that this describes."
              format: "int64"
              type: "integer"
            phase:
              description: "Allocated with a grant, else Pending."
              type: "string"
            pool:
              description: "The pool that the port came from, or that the lease waits for."
              type: "string"
            port:
              description: "The granted port."
              format: "int64"
              type: "integer"
          type: "object"
          x-kubernetes-map-type: "atomic"
      type: "object"
    served: true
    storage: true
    subresources:
      status: {}
