# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "hd72c7b32d0c29d79.marketnetworks.socialweb.computer"
  annotations:
    socialweb.computer/shared: "true"
spec:
  group: "socialweb.computer"
  names:
    kind: "MarketNetwork"
    plural: "marketnetworks"
    singular: "marketnetwork"
    listKind: "MarketNetworkList"
  scope: "Cluster"
  versions:
  - name: "v1alpha1"
    schema:
      description: "A MarketNetwork lists applications. Tenure reads it and never writes it."
      properties:
        spec:
          description: "What the network should run."
          properties:
            apps:
              description: "The applications. Of two with one name, the first counts."
              items:
                properties:
                  name:
                    description: "The name that a ChildApplication's spec.app refers to."
                    type: "string"
                  stopped:
                    description: "Whether it is switched off on purpose."
                    type: "boolean"
                type: "object"
                x-kubernetes-preserve-unknown-fields: true
              type: "array"
          type: "object"
          x-kubernetes-preserve-unknown-fields: true
        status:
          description: "What the network's own controller reports."
          properties:
            apps:
              description: "An entry per application. Of two with one name, the first counts."
              items:
                properties:
                  components:
                    description: "Stands in for the components while they cannot be read."
                    items:
                      properties:
                        kind:
                          description: "The component's kind."
                          type: "string"
                        name:
                          description: "The component's name."
                          type: "string"
                        phase:
                          description: "Failed makes its application fail."
                          type: "string"
                        ready:
                          description: "Whether it works."
                          type: "boolean"
                      type: "object"
                      x-kubernetes-preserve-unknown-fields: true
                    type: "array"
                  instance:
                    description: "If set, a core process is expected in dev:<instance>."
                    type: "string"
                  name:
                    description: "The application's name."
                    type: "string"
                  workspace:
                    description: "The path of its workspace, below that of the network."
                    type: "string"
                type: "object"
                x-kubernetes-preserve-unknown-fields: true
              type: "array"
          type: "object"
          x-kubernetes-preserve-unknown-fields: true
      type: "object"
      x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
