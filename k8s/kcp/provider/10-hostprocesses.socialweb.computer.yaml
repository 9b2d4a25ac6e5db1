# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha1"
kind: "APIResourceSchema"
metadata:
  name: "ha40e728b39ac045d.hostprocesses.socialweb.computer"
spec:
  group: "socialweb.computer"
  names:
    kind: "HostProcess"
    plural: "hostprocesses"
    singular: "hostprocess"
    listKind: "HostProcessList"
    categories:
    - "tenure"
  scope: "Cluster"
  versions:
  - additionalPrinterColumns:
    - name: "Phase"
      type: "string"
      jsonPath: ".status.phase"
    - name: "Reason"
      type: "string"
      jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
    - name: "PID"
      type: "integer"
      jsonPath: ".status.runtime.pid"
    - name: "Exec"
      type: "string"
      jsonPath: ".spec.exec"
      priority: 1
    - name: "Message"
      type: "string"
      jsonPath: ".status.message"
      priority: 1
    - name: "Age"
      type: "date"
      jsonPath: ".metadata.creationTimestamp"
    name: "v1alpha1"
    schema:
      description: "A HostProcess is one supervised process on the operator's host. It runs only if the operator's config allows it."
      properties:
        spec:
          description: "What to run. Zero or empty means unset."
          properties:
            after:
              description: "Not supported: refused when set."
              items:
                type: "string"
                maxLength: 4096
              type: "array"
              x-kubernetes-validations:
              - message: "is not supported"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                optionalOldSelf: true
              maxItems: 256
            argv:
              description: "Its arguments: at most 64, of 4 KiB each."
              items:
                type: "string"
                maxLength: 4096
              maxItems: 64
              type: "array"
            asset:
              description: "Not supported: refused when set."
              properties:
                name:
                  description: "The program's name."
                  type: "string"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxLength: 4096
                sha256:
                  description: "Its SHA-256, in hex."
                  type: "string"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxLength: 4096
              type: "object"
            description:
              description: "Free text."
              type: "string"
              maxLength: 4096
            env:
              description: "Added to its environment: at most 64, of 4 KiB each."
              items:
                properties:
                  name:
                    description: "Letters, digits and '_', not starting with a digit."
                    pattern: "^[A-Za-z_][A-Za-z0-9_]*$"
                    type: "string"
                    maxLength: 4096
                  value:
                    description: "Its value, taken literally."
                    type: "string"
                    maxLength: 4096
                required:
                - "name"
                type: "object"
              maxItems: 64
              type: "array"
            envFiles:
              description: "Not supported: refused when set."
              items:
                type: "string"
                maxLength: 4096
              type: "array"
              x-kubernetes-validations:
              - message: "is not supported"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                optionalOldSelf: true
              maxItems: 256
            exec:
              description: "The program: an absolute path without '='. Required."
              pattern: "^/[^=]*$"
              type: "string"
              maxLength: 4096
            fdStore:
              description: "Not supported: refused when set."
              format: "int64"
              type: "integer"
              x-kubernetes-validations:
              - message: "is not supported"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (self == 0)"
                optionalOldSelf: true
            limits:
              description: "What it may use."
              properties:
                cpuQuotaPercent:
                  description: "Not supported: refused when set."
                  format: "int64"
                  type: "integer"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (self == 0)"
                    optionalOldSelf: true
                cpuWeight:
                  description: "Not supported: refused when set."
                  format: "int64"
                  type: "integer"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (self == 0)"
                    optionalOldSelf: true
                memoryHigh:
                  description: "Not supported: refused when set."
                  type: "string"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxLength: 4096
                memoryMax:
                  description: "Each process's data limit, in bytes as a decimal string. Default: 2 GiB."
                  pattern: "^[0-9]{0,18}$"
                  type: "string"
                  maxLength: 4096
                memorySwapMax:
                  description: "Not supported: refused when set."
                  type: "string"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxLength: 4096
                tasksMax:
                  description: "Not supported: refused when set."
                  format: "int64"
                  type: "integer"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (self == 0)"
                    optionalOldSelf: true
              type: "object"
            output:
              description: "Where its output goes."
              properties:
                capBytes:
                  description: "The size past which a file is rotated: 4 KiB to 64 MiB. Default: 8 MiB."
                  format: "int64"
                  maximum: 6.7108864E7
                  type: "integer"
                  x-kubernetes-validations:
                  - message: "must be at least 4096"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (self == 0 || self >= 4096)"
                    optionalOldSelf: true
                stderr:
                  description: "The same for errors; it may equal stdout. Default: stderr.log."
                  pattern: "^$|^/|^[a-z0-9][a-z0-9._-]{0,62}$"
                  type: "string"
                  maxLength: 4096
                stdout:
                  description: "A file name in the process's log directory. Default: stdout.log."
                  pattern: "^$|^/|^[a-z0-9][a-z0-9._-]{0,62}$"
                  type: "string"
                  maxLength: 4096
              type: "object"
            placement:
              description: "Only supervisor, the default."
              type: "string"
              maxLength: 4096
              enum:
              - ""
              - "supervisor"
            privateHostname:
              description: "Not supported: refused when set."
              x-kubernetes-preserve-unknown-fields: true
            readiness:
              description: "How to tell that it is ready. Default: once it is alive."
              properties:
                exec:
                  description: "Not supported: refused when set."
                  items:
                    type: "string"
                    maxLength: 4096
                  type: "array"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxItems: 256
                httpPath:
                  description: "Passes when a GET of this path answers 200 to 399. It wins over tcp."
                  pattern: "^(/[!-~]*)?$"
                  type: "string"
                  maxLength: 4096
                pgxSocketDir:
                  description: "Not supported: refused when set."
                  type: "string"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxLength: 4096
                tcp:
                  description: "Passes when a connection is accepted."
                  type: "boolean"
                unixSocket:
                  description: "Not supported: refused when set."
                  type: "string"
                  x-kubernetes-validations:
                  - message: "is not supported"
                    rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                    optionalOldSelf: true
                  maxLength: 4096
              type: "object"
            restartKey:
              description: "Changing it restarts the process. Other edits wait for the next start."
              type: "string"
              maxLength: 4096
            restartPolicy:
              description: "Never (the default), OnFailure or Always."
              type: "string"
              maxLength: 4096
              enum:
              - ""
              - "Never"
              - "OnFailure"
              - "Always"
            slice:
              description: "Not supported: refused when set."
              type: "string"
              x-kubernetes-validations:
              - message: "is not supported"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                optionalOldSelf: true
              maxLength: 4096
            stop:
              description: "How it is stopped."
              properties:
                graceSeconds:
                  description: "Seconds until SIGKILL follows: 1 to 300. Default: 10."
                  format: "int64"
                  maximum: 300.0
                  minimum: 0.0
                  type: "integer"
                signal:
                  description: "SIGTERM (the default), SIGINT, SIGQUIT or SIGKILL."
                  type: "string"
                  maxLength: 4096
                  enum:
                  - ""
                  - "SIGTERM"
                  - "SIGINT"
                  - "SIGQUIT"
                  - "SIGKILL"
                  - "TERM"
                  - "INT"
                  - "QUIT"
                  - "KILL"
              type: "object"
            unit:
              description: "A name to show in status. It identifies nothing."
              type: "string"
              maxLength: 4096
            wants:
              description: "Not supported: refused when set."
              items:
                type: "string"
                maxLength: 4096
              type: "array"
              x-kubernetes-validations:
              - message: "is not supported"
                rule: "oldSelf.hasValue() && oldSelf.value() == self || (size(self) == 0)"
                optionalOldSelf: true
              maxItems: 256
            workDir:
              description: "An absolute working directory. Default: a private one."
              pattern: "^$|^/"
              type: "string"
              maxLength: 4096
          required:
          - "exec"
          type: "object"
        status:
          description: "What the supervisor sees. It is never read back."
          properties:
            conditions:
              description: "Ready, and LimitsEnforced."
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
            lastResult:
              description: "How the last run ended."
              properties:
                at:
                  description: "When the end was seen (RFC 3339, UTC)."
                  type: "string"
                exitCode:
                  description: "The exit code, if known."
                  format: "int64"
                  type: "integer"
                result:
                  description: "success, exit-code, signal or unknown."
                  type: "string"
                signal:
                  description: "The signal's number, for an exit code above 128."
                  type: "string"
              type: "object"
            listeners:
              description: "The main process's TCP listeners on loopback, by port."
              items:
                properties:
                  address:
                    description: "127.0.0.1:<port>."
                    type: "string"
                  name:
                    description: "tcp, or tcp-<port> if there are several."
                    type: "string"
                type: "object"
              type: "array"
            lostReason:
              description: "When Lost: UnitFailed, UnitGone, HostRebooted or IdentityMismatch."
              type: "string"
            message:
              description: "Why, for people."
              type: "string"
            observedGeneration:
              description: "The metadata.generation that this describes."
              format: "int64"
              type: "integer"
            phase:
              description: "Pending, Starting, Running, Stopping, Stopped, Failed or Lost."
              type: "string"
            restartKey:
              description: "The restartKey of the latest start."
              type: "string"
            runtime:
              description: "The process, while it is alive."
              properties:
                activeSince:
                  description: "When it started (RFC 3339, UTC)."
                  type: "string"
                backend:
                  description: "cgroup if one limits its memory and CPU, else proc."
                  type: "string"
                hostBootID:
                  description: "The kernel's boot id."
                  type: "string"
                invocationID:
                  description: "Random for each start; also its INVOCATION_ID."
                  type: "string"
                pid:
                  description: "Its process and process group id."
                  format: "int64"
                  type: "integer"
                startTicks:
                  description: "When it started, in clock ticks since boot."
                  format: "int64"
                  type: "integer"
                unit:
                  description: "The spec's unit at the start."
                  type: "string"
              type: "object"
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
