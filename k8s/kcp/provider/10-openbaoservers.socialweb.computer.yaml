# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "hd3b8ff8d689a63af.openbaoservers.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "OpenBaoServer"
    plural: "openbaoservers"
    singular: "openbaoserver"
    listKind: "OpenBaoServerList"
    categories:
    - "tenure"
  scope: "Cluster"
  versions:
  - additionalPrinterColumns:
    - name: "Phase"
      type: "string"
      jsonPath: ".status.phase"
    - name: "Address"
      type: "string"
      jsonPath: ".status.address"
    - name: "Synced"
      type: "string"
      jsonPath: ".status.conditions[?(@.type=='Synced')].reason"
    - name: "Message"
      type: "string"
      jsonPath: ".status.message"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      description: "An OpenBaoServer is an OpenBao process that Tenure starts, unseals and configures."
      properties:
        spec:
          description: "What is asked for. Every field is optional."
          properties:
            after:
              description: "Ignored, with a warning."
              items:
                type: "string"
                maxLength: 1024
              type: "array"
              maxItems: 256
            asset:
              description: "A checksum that the operator's executable must have."
              properties:
                name:
                  description: "Must be bao."
                  type: "string"
                  maxLength: 1024
                sha256:
                  description: "The executable's SHA-256, in hex. Empty means any."
                  type: "string"
                  maxLength: 1024
              type: "object"
            clients:
              description: "Programs that each get a certificate and a role."
              items:
                properties:
                  keyID:
                    description: "Any text. Changing it replaces the client's key and ends its tokens."
                    type: "string"
                    maxLength: 1024
                  kvMount:
                    description: "A kv-v2 mount that is made for it alone."
                    pattern: "^$|^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                    type: "string"
                    maxLength: 1024
                  name:
                    description: "The name of its cert role; at most 39 characters."
                    pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                    type: "string"
                    maxLength: 1024
                  policies:
                    description: "Declared policies that its tokens carry."
                    items:
                      type: "string"
                      maxLength: 1024
                    type: "array"
                    maxItems: 256
                  secretName:
                    description: "A Secret that Tenure makes and renews, with its certificate, the CA and the address."
                    maxLength: 253
                    pattern: "^[\\s\\pZ]*(|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*)[\\s\\pZ]*$"
                    type: "string"
                  tokenMaxTTL:
                    description: "How long they can be renewed. Default 1h."
                    pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                    type: "string"
                    maxLength: 1024
                  tokenTTL:
                    description: "The life of its tokens. Default 15m."
                    pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                    type: "string"
                    maxLength: 1024
                required:
                - "name"
                type: "object"
              maxItems: 64
              type: "array"
            declared:
              description: "The configuration that is kept in place."
              properties:
                appRoles:
                  description: "Logins with a role ID and a secret ID."
                  items:
                    properties:
                      mount:
                        description: "An approle mount. Default: approle."
                        pattern: "^$|^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      name:
                        description: "The role's name."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      policies:
                        description: "Declared policies, or default, that its tokens carry."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      secretIDTTL:
                        description: "The life of its secret IDs. Default 24h; 0 for no end."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      tokenMaxTTL:
                        description: "How long they can be renewed. Default 1h."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      tokenTTL:
                        description: "The life of its tokens. Default 15m."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                    required:
                    - "name"
                    type: "object"
                  type: "array"
                  maxItems: 256
                authMounts:
                  description: "Login methods."
                  items:
                    properties:
                      jwt:
                        description: "The issuer, which a jwt mount requires."
                        properties:
                          boundIssuer:
                            description: "The iss that tokens must have. Required, unless it is discoveryURL."
                            type: "string"
                            maxLength: 1024
                          caBundle:
                            description: "The CAs that verify either URL, as PEM. Default: the host's."
                            maxLength: 65536
                            type: "string"
                          discoveryURL:
                            description: "The issuer's URL, which is one of the operator's openbao.discoveryURLs."
                            type: "string"
                            maxLength: 1024
                          jwksURL:
                            description: "The URL of its key set, from the same list."
                            type: "string"
                            maxLength: 1024
                          publicKeys:
                            description: "Its public keys, as PEM. They need no URL and no permission."
                            items:
                              maxLength: 4096
                              type: "string"
                            maxItems: 16
                            type: "array"
                        type: "object"
                      path:
                        description: "Where it is mounted, below auth/."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      type:
                        description: "cert, jwt or approle."
                        pattern: "^[\\s\\pZ]*(cert|jwt|approle)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                    required:
                    - "path"
                    - "type"
                    type: "object"
                  maxItems: 64
                  type: "array"
                certRoles:
                  description: "Logins with a certificate from a pki mount."
                  items:
                    properties:
                      caFromPKI:
                        description: "The pki mount whose CA is trusted. Required."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      commonNames:
                        description: "The common names that may log in. Required."
                        items:
                          type: "string"
                          maxLength: 1024
                        minItems: 1
                        type: "array"
                        maxItems: 256
                      mount:
                        description: "A cert mount. Default: cert."
                        pattern: "^$|^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      name:
                        description: "The role's name."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      noDefaultPolicy:
                        description: "Leave the default policy off its tokens."
                        type: "boolean"
                      policies:
                        description: "Declared policies, or default, that its tokens carry."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      tokenMaxTTL:
                        description: "How long they can be renewed. Default 1h."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      tokenTTL:
                        description: "The life of its tokens. Default 15m."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                    required:
                    - "caFromPKI"
                    - "commonNames"
                    - "name"
                    type: "object"
                  type: "array"
                  maxItems: 256
                identityOIDC:
                  description: "The key that signs guests' tokens."
                  properties:
                    algorithm:
                      description: "RS256 (default), RS384, RS512, ES256, ES384, ES512 or EdDSA."
                      pattern: "^$|^[\\s\\pZ]*([RE]S(256|384|512)|EdDSA)[\\s\\pZ]*$"
                      type: "string"
                      maxLength: 1024
                    key:
                      description: "The key's name. A server keeps the first that it is given."
                      pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                      type: "string"
                      maxLength: 1024
                    rotationPeriod:
                      description: "How often the key is replaced. Default 24h; at least 1m."
                      pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                      type: "string"
                      maxLength: 1024
                    tokenTTL:
                      description: "The life of a guest's token. Default 5m; at most verificationTTL."
                      pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                      type: "string"
                      maxLength: 1024
                    verificationTTL:
                      description: "How long an old key still verifies. Default 48h; at most 10 periods."
                      pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                      type: "string"
                      maxLength: 1024
                  required:
                  - "key"
                  type: "object"
                jwtRoles:
                  description: "Logins with a JWT."
                  items:
                    properties:
                      boundAudiences:
                        description: "A token needs one of these audiences. Required."
                        items:
                          type: "string"
                          maxLength: 1024
                        minItems: 1
                        type: "array"
                        maxItems: 256
                      boundSubject:
                        description: "The value that userClaim must have. Required."
                        type: "string"
                        maxLength: 1024
                      mount:
                        description: "A jwt mount. Default: jwt."
                        pattern: "^$|^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      name:
                        description: "The role's name."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      policies:
                        description: "Declared policies, or default, that its tokens carry."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      roleType:
                        description: "Only jwt."
                        pattern: "^$|^[\\s\\pZ]*(jwt)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      tokenMaxTTL:
                        description: "How long they can be renewed. Default 1h."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      tokenTTL:
                        description: "The life of its tokens. Default 15m."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      userClaim:
                        description: "The claim that names the user. Default: sub."
                        type: "string"
                        maxLength: 1024
                    required:
                    - "boundAudiences"
                    - "boundSubject"
                    - "name"
                    type: "object"
                  type: "array"
                  maxItems: 256
                kv:
                  description: "The entries expected under a prefix. Others are counted and kept."
                  items:
                    properties:
                      grace:
                        description: "Has no effect: no entry is ever deleted."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      keys:
                        description: "The expected entries."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      mount:
                        description: "A kv-v2 mount."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      prefix:
                        description: "The folder to list."
                        type: "string"
                        maxLength: 1024
                    required:
                    - "mount"
                    type: "object"
                  type: "array"
                  maxItems: 256
                pkiRoles:
                  description: "What a pki mount may issue."
                  items:
                    properties:
                      allowAnyName:
                        description: "Allow every name."
                        type: "boolean"
                      allowBareDomains:
                        description: "Allow those domains themselves."
                        type: "boolean"
                      allowIPSANs:
                        description: "Allow IP addresses as alternative names."
                        type: "boolean"
                      allowLocalhost:
                        description: "Allow the name localhost."
                        type: "boolean"
                      allowSubdomains:
                        description: "Allow names below those domains."
                        type: "boolean"
                      allowWildcards:
                        description: "Allow names that start with *."
                        type: "boolean"
                      allowedDomains:
                        description: "The domains that it issues for."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      clientFlag:
                        description: "Mark certificates for client authentication."
                        type: "boolean"
                      cnValidations:
                        description: "Checks of the common name: email, hostname, or disabled."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      enforceHostnames:
                        description: "Allow only valid host names. Default true."
                        type: "boolean"
                      keyBits:
                        description: "The key's size. Default: that of keyType."
                        format: "int64"
                        maximum: 8192.0
                        minimum: 0.0
                        type: "integer"
                      keyType:
                        description: "rsa, ec, ed25519 or any."
                        pattern: "^$|^[\\s\\pZ]*(rsa|ec|ed25519|any)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      keyUsage:
                        description: "Key usages, such as DigitalSignature."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      maxTTL:
                        description: "The longest life of a certificate, within the mount's maxLeaseTTL."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      mount:
                        description: "A pki mount. Default: pki."
                        pattern: "^$|^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      name:
                        description: "The role's name."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      noStore:
                        description: "Do not store what is issued, which then cannot be revoked by serial."
                        type: "boolean"
                      organization:
                        description: "The subject's O values."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      organizationalUnit:
                        description: "The subject's OU values."
                        items:
                          type: "string"
                          maxLength: 1024
                        type: "array"
                        maxItems: 256
                      requireCN:
                        description: "Require a common name. Default true."
                        type: "boolean"
                      serverFlag:
                        description: "Mark certificates for server authentication. Default: unless clientFlag."
                        type: "boolean"
                      ttl:
                        description: "The default life of a certificate."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                    required:
                    - "name"
                    type: "object"
                  type: "array"
                  maxItems: 256
                pkiTidy:
                  description: "The automatic removal of expired certificates."
                  items:
                    properties:
                      interval:
                        description: "How often it runs. Default 6h."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      mount:
                        description: "A pki mount. Default: pki."
                        pattern: "^$|^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      safetyBuffer:
                        description: "How long past its expiry a certificate stays. Default 72h."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                    type: "object"
                  type: "array"
                  maxItems: 256
                policies:
                  description: "ACL policies."
                  items:
                    properties:
                      hcl:
                        description: "The policy as text. Without trust, only path blocks with capabilities."
                        maxLength: 65536
                        type: "string"
                      name:
                        description: "The policy's name."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      rules:
                        description: "What it allows. Give this or hcl."
                        items:
                          properties:
                            capabilities:
                              description: "Of create, read, update, patch, delete, list, scan, deny and, with trust, sudo."
                              items:
                                pattern: "^[\\s\\pZ]*(create|read|update|patch|delete|list|scan|deny|sudo)[\\s\\pZ]*$"
                                type: "string"
                                maxLength: 1024
                              minItems: 1
                              type: "array"
                              maxItems: 256
                            path:
                              description: "An API path. %accessor:<mount>% stands for that auth mount's accessor."
                              type: "string"
                              maxLength: 1024
                          required:
                          - "capabilities"
                          - "path"
                          type: "object"
                        type: "array"
                        maxItems: 256
                    required:
                    - "name"
                    type: "object"
                  type: "array"
                  maxItems: 256
                secretMounts:
                  description: "Secrets engines. One that is no longer declared stays."
                  items:
                    properties:
                      maxLeaseTTL:
                        description: "The longest lease. Default for pki: 8760h."
                        pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      maxVersions:
                        description: "Versions kept of each entry, for kv-v2. A new mount gets 3."
                        format: "int64"
                        maximum: 10000.0
                        minimum: 1.0
                        type: "integer"
                      path:
                        description: "Where it is mounted."
                        pattern: "^[\\s\\pZ]*(/*[a-z0-9]([a-z0-9._-]{0,61}[a-z0-9])?/*)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                      type:
                        description: "kv, kv-v2 or pki."
                        pattern: "^[\\s\\pZ]*(kv|kv-v2|pki)[\\s\\pZ]*$"
                        type: "string"
                        maxLength: 1024
                    required:
                    - "path"
                    - "type"
                    type: "object"
                  maxItems: 64
                  type: "array"
              type: "object"
            deletionPolicy:
              description: "Retain (default) keeps the data when this is deleted. Erase removes it, with its snapshots."
              type: "string"
              maxLength: 1024
              enum:
              - ""
              - "Retain"
              - "Erase"
            exec:
              description: "If set, must equal the operator's openbao.executable."
              type: "string"
              maxLength: 1024
            init:
              description: "How the root key is split. Read only when the storage is initialised."
              properties:
                shares:
                  description: "How many key shares are made: 1 (default) to 16."
                  format: "int64"
                  maximum: 16.0
                  minimum: 1.0
                  type: "integer"
                threshold:
                  description: "How many unseal the server. Default 1; at least 2 of several shares."
                  format: "int64"
                  maximum: 16.0
                  minimum: 1.0
                  type: "integer"
              type: "object"
              x-kubernetes-validations:
              - message: "threshold must be at most shares, and at least 2 of several"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (self.?shares.orValue(1) == 1 ? self.?threshold.orValue(1) == 1 : self.?threshold.orValue(1) > 1 && self.threshold <= self.shares)"
                optionalOldSelf: true
            listen:
              description: "IP and port. Default: the operator's address. Any but 127.0.0.1:0 needs trust."
              type: "string"
              maxLength: 1024
            log:
              description: "A host path for the output. Default: server.log in the server's directory."
              pattern: "^$|^[\\s\\pZ]*(/.*)[\\s\\pZ]*$"
              type: "string"
              maxLength: 1024
            plugins:
              description: "Not supported: any entry fails the spec."
              items:
                properties:
                  asset:
                    description: "Its executable."
                    properties:
                      name:
                        description: "Must be bao."
                        type: "string"
                        maxLength: 1024
                      sha256:
                        description: "The executable's SHA-256, in hex. Empty means any."
                        type: "string"
                        maxLength: 1024
                    type: "object"
                  atproto:
                    description: "Its configuration."
                    x-kubernetes-preserve-unknown-fields: true
                  mountPath:
                    description: "Where it is mounted."
                    type: "string"
                    maxLength: 1024
                  name:
                    description: "The plugin's name."
                    type: "string"
                    maxLength: 1024
                  type:
                    description: "Its type."
                    type: "string"
                    maxLength: 1024
                type: "object"
              type: "array"
              x-kubernetes-validations:
              - message: "is not supported"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                optionalOldSelf: true
              maxItems: 256
            restartPolicy:
              description: "OnFailure (default), Always or Never."
              pattern: "^$|^[\\s\\pZ]*(OnFailure|Always|Never)[\\s\\pZ]*$"
              type: "string"
              maxLength: 1024
            slice:
              description: "Ignored, with a warning."
              type: "string"
              maxLength: 1024
            storage:
              description: "Where secrets are kept. Default: Raft, in the state directory."
              properties:
                postgres:
                  description: "PostgreSQL over a Unix socket. Trusted workspaces only."
                  properties:
                    database:
                      description: "The database's name."
                      type: "string"
                      maxLength: 1024
                    socketDir:
                      description: "The host path of the directory with the socket."
                      pattern: "^$|^[\\s\\pZ]*(/.*)[\\s\\pZ]*$"
                      type: "string"
                      maxLength: 1024
                    user:
                      description: "The database user."
                      type: "string"
                      maxLength: 1024
                  required:
                  - "database"
                  - "socketDir"
                  - "user"
                  type: "object"
              type: "object"
            tidy:
              description: "The clean-up of expired tokens and leases."
              properties:
                interval:
                  description: "Default 6h; at least 1m."
                  pattern: "(?i)^$|^[\\s\\pZ]*(\\d+|(\\s*\\d+(\\.\\d+)?\\s*(ns|us|µs|ms|s|m|h|d))+)[\\s\\pZ]*$"
                  type: "string"
                  maxLength: 1024
              type: "object"
            tls:
              description: "The listener's certificate. Default: one from the server's own CA."
              properties:
                caFile:
                  description: "The host path of the CA that verifies it."
                  pattern: "^$|^[\\s\\pZ]*(/.*)[\\s\\pZ]*$"
                  type: "string"
                  maxLength: 1024
                certFile:
                  description: "The host path of the certificate, which must name the listen IP."
                  pattern: "^$|^[\\s\\pZ]*(/.*)[\\s\\pZ]*$"
                  type: "string"
                  maxLength: 1024
                clientCertOptional:
                  description: "Accept connections without a certificate from the server's CA."
                  type: "boolean"
                keyFile:
                  description: "The host path of its private key."
                  pattern: "^$|^[\\s\\pZ]*(/.*)[\\s\\pZ]*$"
                  type: "string"
                  maxLength: 1024
              type: "object"
            unit:
              description: "Ignored, with a warning."
              type: "string"
              maxLength: 1024
            wants:
              description: "Ignored, with a warning."
              items:
                type: "string"
                maxLength: 1024
              type: "array"
              maxItems: 256
          type: "object"
        status:
          description: "What was observed. Tenure never reads it back."
          properties:
            address:
              description: "The API's URL."
              type: "string"
            caBundle:
              description: "The CA that verifies that address, as PEM."
              type: "string"
            clients:
              description: "How each of spec.clients logs in."
              items:
                properties:
                  certAuthMount:
                    description: "The mount that it logs in at."
                    type: "string"
                  certAuthRole:
                    description: "The role that it logs in as."
                    type: "string"
                  clientCert:
                    description: "Its certificate on the host, as file:<path>."
                    type: "string"
                  clientKey:
                    description: "The file with its private key."
                    type: "string"
                  kvMount:
                    description: "Its own kv-v2 mount."
                    type: "string"
                  name:
                    description: "The client's name."
                    type: "string"
                  policy:
                    description: "Its policies, joined by commas."
                    type: "string"
                type: "object"
              type: "array"
            conditions:
              description: "Ready, Initialized, Unsealed, Synced, Saved, UpToDate and LimitsEnforced."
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
            hostProcess:
              description: "The name of its HostProcess."
              type: "string"
            initialized:
              description: "Whether the last probe found it initialised."
              type: "boolean"
            issuer:
              description: "The iss of its signed tokens, which stays through every restore."
              type: "string"
            jwksURL:
              description: "Where the keys that verify them are."
              type: "string"
            message:
              description: "What it waits for, or a code and the cause of a failure."
              type: "string"
            observedGeneration:
              description: "The metadata.generation that this describes."
              format: "int64"
              type: "integer"
            phase:
              description: "Pending, Starting, Sealed, Ready or Failed."
              type: "string"
            ready:
              description: "Whether the phase is Ready."
              type: "boolean"
            refs:
              description: "Where the host's administrator finds the credentials, each as file:<path>."
              properties:
                ca:
                  description: "The file with the server's own CA."
                  type: "string"
                certAuthMount:
                  description: "The mount that it logs in at."
                  type: "string"
                certAuthRole:
                  description: "The role that it logs in as."
                  type: "string"
                clientCert:
                  description: "The file with the administrator's certificate."
                  type: "string"
                clientKey:
                  description: "The file with its private key."
                  type: "string"
                kvMount:
                  description: "The kv-v2 mount that every server has."
                  type: "string"
                unsealKeys:
                  description: "The file with the key shares."
                  type: "string"
              type: "object"
            runtime:
              description: "The running process."
              properties:
                backend:
                  description: "What supervises it."
                  type: "string"
                hostBootID:
                  description: "The kernel's boot ID."
                  type: "string"
                instance:
                  description: "A random ID of this start."
                  type: "string"
                pid:
                  description: "Its process ID on the host."
                  format: "int64"
                  type: "integer"
                ref:
                  description: "The HostProcess's unit."
                  type: "string"
                startTime:
                  description: "When it started (RFC 3339, UTC)."
                  type: "string"
              type: "object"
            savedAt:
              description: "When its last snapshot was taken (RFC 3339, UTC)."
              type: "string"
            sealed:
              description: "Whether the last probe found it sealed."
              type: "boolean"
            sync:
              description: "The last sync of the declared configuration."
              properties:
                conflicts:
                  description: "What exists in another form than declared, and stays."
                  items:
                    type: "string"
                  type: "array"
                declared:
                  description: "How many entries each collection has, such as policies=2 kv=1."
                  type: "string"
                lastChange:
                  description: "The last write."
                  type: "string"
                lastChangeAt:
                  description: "When that was (RFC 3339, UTC)."
                  type: "string"
                observedGeneration:
                  description: "The generation whose spec is in force."
                  format: "int64"
                  type: "integer"
                pending:
                  description: "The paths that wait for a mount."
                  items:
                    type: "string"
                  type: "array"
                syncedAt:
                  description: "The last sync that wrote or met a new generation (RFC 3339, UTC)."
                  type: "string"
              type: "object"
            tidy:
              description: "The clean-up of expired tokens and leases."
              properties:
                interval:
                  description: "How often it runs."
                  type: "string"
                lastRunAt:
                  description: "When it last ran (RFC 3339, UTC)."
                  type: "string"
                message:
                  description: "Why the last attempt failed."
                  type: "string"
              type: "object"
            unsealedAt:
              description: "When that was (RFC 3339, UTC)."
              type: "string"
            unsealedInstance:
              description: "The runtime.instance that was last unsealed."
              type: "string"
            version:
              description: "The version that the server reports."
              type: "string"
            warnings:
              description: "What is ignored or kept although undeclared, sorted."
              items:
                type: "string"
              type: "array"
          type: "object"
          x-kubernetes-map-type: "atomic"
      type: "object"
      x-kubernetes-validations:
      - message: "metadata.name must be a DNS label of at most 48 characters"
        rule: "oldSelf.hasValue() || self.metadata.name.matches('^[^.]{1,48}$')"
        optionalOldSelf: true
    served: true
    storage: true
    subresources:
      status: {}
