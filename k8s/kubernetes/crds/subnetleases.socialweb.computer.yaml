# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "subnetleases.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "SubnetLease"
    plural: "subnetleases"
    singular: "subnetlease"
    listKind: "SubnetLeaseList"
    categories:
    - "tenure"
  scope: "Namespaced"
  versions:
  - additionalPrinterColumns:
    - name: "Purpose"
      type: "string"
      jsonPath: ".spec.purpose"
    - name: "Prefix"
      type: "string"
      jsonPath: ".status.prefix"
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
      openAPIV3Schema:
        description: "A SubnetLease holds one CIDR block from the platform's pools until it is deleted."
        properties:
          spec:
            description: "What is asked for. Every field is optional."
            properties:
              clusterRef:
                description: "The Cluster that the block is for. It need not exist."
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
              family:
                description: "IPv4 or IPv6: the first open pool of that family is used."
                pattern: "(?i)^[\\s\\pZ]*(|ipv4|ipv6)[\\s\\pZ]*$"
                type: "string"
                maxLength: 4096
              parent:
                description: "A SubnetLease of this workspace to take the value out of. The default length is then one address."
                pattern: "^[\\s\\pZ]*(|[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?)[\\s\\pZ]*$"
                type: "string"
                maxLength: 4096
              pool:
                description: "The pool to take it from. Default: the one that contains prefix, else the first that is open to this workspace."
                pattern: "^[\\s\\pZ]*(|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)[\\s\\pZ]*$"
                type: "string"
                maxLength: 4096
              prefix:
                description: "A particular block or address, such as 10.100.7.0/24. The lease waits until it is free."
                type: "string"
                x-kubernetes-validations:
                - message: "must be an address, or a CIDR block such as 10.100.7.0/24"
                  rule: "oldSelf.hasValue() && oldSelf.value() == self || (isCIDR(self.trim()) || isIP(self.trim()) || self.trim().matches('(?i)^$|/0[0-9]|0[0-9a-f]{4}|:[0-9]+[.]|^[0:]+ffff:'))"
                  optionalOldSelf: true
                maxLength: 4096
              prefixLength:
                description: "The block's prefix length, such as 28. Default: that of prefix, else the pool's."
                format: "int64"
                maximum: 128.0
                minimum: 0.0
                type: "integer"
              purpose:
                description: "What the block is for: at most 253 characters, no slash."
                pattern: "^[\\s\\pZ]*([^/]{0,253})[\\s\\pZ]*$"
                type: "string"
                maxLength: 4096
            type: "object"
            x-kubernetes-validations:
            - message: "a lease with a parent names no pool"
              rule: "oldSelf.hasValue() && oldSelf.value() == self || (!has(self.parent) || !has(self.pool) || self.parent == '' || self.pool == '')"
              optionalOldSelf: true
            - message: "prefixLength contradicts prefix"
              rule: "oldSelf.hasValue() && oldSelf.value() == self || (!has(self.prefixLength) || !has(self.prefix) || !isCIDR(self.prefix.trim()) || self.prefixLength in [0, cidr(self.prefix.trim()).prefixLength()])"
              optionalOldSelf: true
          status:
            description: "What was granted. Edits are rewritten from the ledger."
            properties:
              address:
                description: "For a /32 or /128, the address alone."
                type: "string"
              allocatedAt:
                description: "When the block was granted (RFC 3339, UTC)."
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
              gateway:
                description: "The block's network address plus one. A block of one or two addresses has none, or its parent's."
                type: "string"
              holderRef:
                description: "The grant's key: workspace/cluster/purpose."
                type: "string"
              observedGeneration:
                description: "The metadata.generation that this describes."
                format: "int64"
                type: "integer"
              parent:
                description: "The parent's name."
                type: "string"
              parentPrefix:
                description: "The parent's block, that this one was taken out of."
                type: "string"
              phase:
                description: "Allocated with a grant, else Pending."
                type: "string"
              pool:
                description: "The pool that the block came from, or that the lease waits for."
                type: "string"
              prefix:
                description: "The granted block."
                type: "string"
            type: "object"
            x-kubernetes-map-type: "atomic"
        type: "object"
    served: true
    storage: true
    subresources:
      status: {}
