# A secrets server, and a guest VM that may fetch signed tokens from it.
apiVersion: socialweb.computer/v1alpha1
kind: OpenBaoServer
metadata: {name: main, namespace: acme}
spec:
  clients:
    - {name: shop, kvMount: shop}
  declared:
    identityOIDC: {key: guests}
---
apiVersion: socialweb.computer/v1alpha1
kind: GuestIdentityGrant
metadata: {name: build-7-artifacts, namespace: acme}
spec:
  computeVMRef: {name: build-7}
  entity: guest-build-7
  api: artifact-store
  actx: team-blue
  scopes: [read, write]
  claims:
    - {name: tier, value: gold}
