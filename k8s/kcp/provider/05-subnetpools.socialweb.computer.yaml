# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "subnetpools.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "SubnetPool"
    plural: "subnetpools"
    singular: "subnetpool"
    listKind: "SubnetPoolList"
  scope: "Namespaced"
  versions:
  - name: "v1alpha1"
    schema:
      openAPIV3Schema:
        description: "A SubnetPool in Tenure's home namespace is what SubnetLeases draw from."
        properties:
          spec:
            description: "The keys of a pool in the config. The object's name is the pool's."
            type: "object"
            properties:
              cidr:
                type: "string"
                description: "Its addresses: a block, one address or first-last. Default, without ranges: 10.100.0.0/16."
              ranges:
                type: "array"
                items:
                  type: "string"
                description: "More addresses, each written like cidr."
              prefixLength:
                type: "integer"
                description: "The length of a lease that names none. Default: 24, or 64 for IPv6; one address if a range is no wider block."
              minPrefixLength:
                type: "integer"
                description: "The length of the largest block allowed. Default: prefixLength."
              exclude:
                type: "array"
                items:
                  type: "string"
                description: "What is never granted, each written like cidr."
              quota:
                type: "integer"
                description: "The most values that one workspace may hold. Default: 8."
              tenantQuota:
                type: "integer"
                description: "The most that root:NAME with all below it may hold. Default: seven eighths of the pool."
              quotas:
                type: "object"
                additionalProperties:
                  type: "integer"
                description: "By path, a limit for that whole subtree, in place of the other two."
              nestedQuota:
                type: "integer"
                description: "The most leases with a parent that one workspace may have. Default: 1024."
              workspaces:
                type: "array"
                items:
                  type: "string"
                description: "The paths that may use the pool, such as root:acme:*. Default: all."
              coolDown:
                type: "string"
                description: "How long a freed value is kept from other workspaces. Default: 5m."
              closed:
                type: "boolean"
                description: "Drains the pool: holders keep their values, and nothing new is granted. Default: false."
          status:
            description: "The pool's use, in blocks of its prefixLength or in ports."
            properties:
              accepted:
                description: "The last spec that was accepted, as JSON. It stays in force while an edit is refused."
                type: "string"
              capacity:
                description: "How much it has, less exclusions."
                format: "int64"
                type: "integer"
              conditions:
                description: "Ready; and ServiceRangeOverlap or ConfigsDiffer, if so."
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
              cooling:
                description: "How much is cooling or kept, rounded up."
                format: "int64"
                type: "integer"
              free:
                description: "How much is free, rounded down."
                format: "int64"
                type: "integer"
              held:
                description: "How much is granted, rounded up."
                format: "int64"
                type: "integer"
              observedGeneration:
                description: "The metadata.generation that this describes."
                format: "int64"
                type: "integer"
              ranges:
                description: "The ranges in force."
                type: "string"
              waiting:
                description: "How many leases wait for it, on all replicas."
                format: "int64"
                type: "integer"
            type: "object"
        type: "object"
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: "Ranges"
      type: "string"
      jsonPath: ".status.ranges"
    - name: "Capacity"
      type: "integer"
      jsonPath: ".status.capacity"
    - name: "Held"
      type: "integer"
      jsonPath: ".status.held"
    - name: "Free"
      type: "integer"
      jsonPath: ".status.free"
    - name: "Waiting"
      type: "integer"
      jsonPath: ".status.waiting"
    - name: "Reason"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
    - name: "Message"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].message"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
