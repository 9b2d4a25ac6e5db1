# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "poolviews.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "PoolView"
    plural: "poolviews"
    singular: "poolview"
    listKind: "PoolViewList"
    categories:
    - "tenure"
  scope: "Namespaced"
  versions:
  - additionalPrinterColumns:
    - name: "Held"
      type: "string"
      jsonPath: ".status.summary"
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      openAPIV3Schema:
        description: "A PoolView lists the pools that are open to its workspace, and that workspace's own use."
        properties:
          status:
            description: "The pools, in the order in which a lease tries them."
            properties:
              pools:
                description: "The pools that are open to it, or in which it holds something."
                items:
                  properties:
                    closed:
                      description: "Whether it grants this workspace nothing new."
                      type: "boolean"
                    family:
                      description: "IPv4, IPv6 or Port."
                      type: "string"
                    held:
                      description: "How much of that this workspace's own leases take."
                      format: "int64"
                      type: "integer"
                    minPrefixLength:
                      description: "The length of the largest block allowed."
                      format: "int64"
                      type: "integer"
                    name:
                      description: "The name to give as a lease's spec.pool."
                      type: "string"
                    prefixLength:
                      description: "The length of a lease that names none."
                      format: "int64"
                      type: "integer"
                    quota:
                      description: "The lowest quota that applies, which may be shared with others."
                      format: "int64"
                      type: "integer"
                    ranges:
                      description: "Its addresses or ports."
                      items:
                        type: "string"
                      type: "array"
                  type: "object"
                type: "array"
              summary:
                description: "Each pool's name, with what is held of its quota."
                type: "string"
            type: "object"
            x-kubernetes-map-type: "atomic"
        type: "object"
    served: true
    storage: true
    subresources:
      status: {}
