# A tenant applies this in its own workspace.
apiVersion: apis.kcp.io/v1alpha2
kind: APIBinding
metadata: {name: sites}
spec:
  reference: {export: {path: "root:socialweb-provider", name: sites}}
---
apiVersion: apis.kcp.io/v1alpha2
kind: APIBinding
metadata: {name: greetings}
spec:
  reference: {export: {path: "root:socialweb-provider", name: greetings}}
  permissionClaims:
    - {resource: configmaps, verbs: ["*"], selector: {matchAll: true}, state: Accepted}
