# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "h7224cad9336e1656.guestidentitygrants.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "GuestIdentityGrant"
    plural: "guestidentitygrants"
    singular: "guestidentitygrant"
    listKind: "GuestIdentityGrantList"
    categories:
    - "tenure"
  scope: "Cluster"
  versions:
  - additionalPrinterColumns:
    - name: "Guest"
      type: "string"
      jsonPath: ".spec.computeVMRef.name"
    - name: "Audience"
      type: "string"
      jsonPath: ".status.audience"
    - name: "State"
      type: "string"
      jsonPath: ".status.conditions[?(@.type=='Applied')].reason"
    - name: "Error"
      type: "string"
      jsonPath: ".status.lastError"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      description: "A GuestIdentityGrant lets one guest VM fetch signed tokens for one audience."
      properties:
        spec:
          description: "Who may fetch which tokens."
          properties:
            actx:
              description: "Required. The context within the API, such as a team."
              pattern: "^[A-Za-z0-9._:~/@-]{1,253}$"
              type: "string"
              maxLength: 4096
            api:
              description: "Required. The API that the tokens are for."
              pattern: "^[A-Za-z0-9._:~-]{1,253}$"
              type: "string"
              maxLength: 4096
            claims:
              description: "At most 32 further claims. They are not secret."
              items:
                properties:
                  name:
                    description: "The claim's name. Those that the server or Tenure sets are refused."
                    pattern: "^[A-Za-z_][A-Za-z0-9_.-]{0,63}$"
                    type: "string"
                    maxLength: 4096
                  value:
                    description: "Its text: at most 1 KiB, with no doubled brace."
                    maxLength: 1024
                    type: "string"
                required:
                - "name"
                type: "object"
              maxItems: 32
              type: "array"
              x-kubernetes-validations:
              - message: "a claim's name is reserved"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (self.all(c, !c.name.matches('^(iss|sub|aud|exp|iat|nbf|jti|azp|namespace|nonce|auth_time|at_hash|c_hash|computevm|api|actx|scope)$')))"
                optionalOldSelf: true
              - message: "a claim's value holds a doubled brace"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (self.all(c, !has(c.value) || !c.value.matches('[{]{2}|[}]{2}')))"
                optionalOldSelf: true
            computeVMRef:
              description: "Required. The guest. It need not exist."
              properties:
                name:
                  description: "A DNS subdomain of at most 58 characters."
                  maxLength: 58
                  pattern: "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$"
                  type: "string"
              required:
              - "name"
              type: "object"
            entity:
              description: "Required. Must be guest- followed by computeVMRef.name."
              type: "string"
              maxLength: 4096
            scopes:
              description: "At most 32 words for the token's scope claim."
              items:
                pattern: "^[A-Za-z0-9._:~/@-]{1,253}$"
                type: "string"
                maxLength: 4096
              maxItems: 32
              type: "array"
            secretName:
              description: "A Secret that Tenure makes and renews, with the guest's certificate, the CA and the address."
              maxLength: 253
              pattern: "^[\\s\\pZ]*(|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*)[\\s\\pZ]*$"
              type: "string"
          required:
          - "actx"
          - "api"
          - "computeVMRef"
          - "entity"
          type: "object"
          x-kubernetes-validations:
          - message: "entity must be guest- followed by computeVMRef.name"
            rule: "oldSelf.hasValue() && oldSelf.value() == self || (self.entity.trim() == 'guest-' + self.computeVMRef.name)"
            optionalOldSelf: true
        status:
          description: "Whether the workspace's identity server has applied it."
          properties:
            applied:
              description: "Whether the guest can fetch tokens."
              type: "boolean"
            appliedAt:
              description: "When this generation became applied (RFC 3339, UTC)."
              type: "string"
            audience:
              description: "The aud claim of its tokens."
              type: "string"
            clientCert:
              description: "The guest's certificate on the host, as file:<path>."
              type: "string"
            clientKey:
              description: "Its private key, in the same form."
              type: "string"
            conditions:
              description: "Applied, RoleConflict, Drifted and, with a secretName, Delivered."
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
            lastError:
              description: "Why it is not applied."
              type: "string"
            observedGeneration:
              description: "The metadata.generation that this describes."
              format: "int64"
              type: "integer"
            role:
              description: "The name to ask for at identity/oidc/token/."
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
