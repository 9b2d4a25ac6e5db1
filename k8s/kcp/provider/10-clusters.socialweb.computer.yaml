# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "hb48bc466985c7165.clusters.socialweb.computer"
  annotations:
    socialweb.computer/shared: "true"
spec:
  group: "socialweb.computer"
  names:
    kind: "Cluster"
    plural: "clusters"
    singular: "cluster"
    listKind: "ClusterList"
    categories:
    - "tenure"
  scope: "Cluster"
  versions:
  - additionalPrinterColumns:
    - name: "Account"
      type: "string"
      jsonPath: ".spec.account"
    - name: "Front"
      type: "string"
      jsonPath: ".status.front.address"
    - name: "Ready"
      type: "boolean"
      jsonPath: ".status.front.ready"
    - name: "Message"
      type: "string"
      jsonPath: ".status.front.message"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      description: "A Cluster is a tenant's cluster. Tenure reports its API server front and held ports."
      properties:
        spec:
          description: "What the cluster's own controllers act on."
          properties:
            account:
              description: "The account that the cluster belongs to."
              type: "string"
            running:
              description: "Whether the cluster should run."
              type: "boolean"
          required:
          - "account"
          type: "object"
          x-kubernetes-preserve-unknown-fields: true
        status:
          description: "Tenure writes front; every other field belongs to someone else."
          properties:
            front:
              description: "The API server front and the held ports. Edits are undone."
              properties:
                address:
                  description: "The front's stable host:port."
                  type: "string"
                heldPorts:
                  description: "The front's holds and the cluster's port grants, by port."
                  items:
                    properties:
                      holderRef:
                        description: "cluster/front for a hold, else the grant's key."
                        type: "string"
                      port:
                        description: "The port's number."
                        format: "int64"
                        type: "integer"
                      purpose:
                        description: "The hold's name, or the grant's purpose."
                        type: "string"
                    type: "object"
                    x-kubernetes-preserve-unknown-fields: true
                  type: "array"
                message:
                  description: "Why it is not ready."
                  type: "string"
                ready:
                  description: "Whether the front and its backend both answer."
                  type: "boolean"
              type: "object"
              x-kubernetes-preserve-unknown-fields: true
          type: "object"
          x-kubernetes-preserve-unknown-fields: true
      type: "object"
      x-kubernetes-preserve-unknown-fields: true
    served: true
    storage: true
    subresources:
      status: {}
