# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apiextensions.k8s.io/v1"
kind: "CustomResourceDefinition"
metadata:
  name: "sshservers.socialweb.computer"
  annotations:
    socialweb.computer/shared: "true"
spec:
  group: "socialweb.computer"
  names:
    kind: "SshServer"
    plural: "sshservers"
    singular: "sshserver"
    listKind: "SshServerList"
  scope: "Namespaced"
  versions:
  - name: "v1alpha1"
    schema:
      openAPIV3Schema:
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
