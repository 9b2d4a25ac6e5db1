# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "hf0986838cbaf6ef3.relays.socialweb.computer"
  annotations:
    socialweb.computer/shared: "true"
spec:
  group: "socialweb.computer"
  names:
    kind: "Relay"
    plural: "relays"
    singular: "relay"
    listKind: "RelayList"
  scope: "Cluster"
  versions:
  - name: "v1alpha1"
    schema:
      description: "One part of an application. Tenure reads its status and never writes it."
      properties:
        status:
          description: "What the component's own controller reports."
          properties:
            phase:
              description: "Failed makes its application fail."
              type: "string"
            ready:
              description: "Whether the component works."
              type: "boolean"
          type: "object"
          x-kubernetes-preserve-unknown-fields: true
      type: "object"
      x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: "Ready"
      type: "boolean"
      jsonPath: ".status.ready"
    - name: "Phase"
      type: "string"
      jsonPath: ".status.phase"
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
