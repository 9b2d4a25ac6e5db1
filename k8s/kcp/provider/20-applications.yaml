# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "applications"
spec:
  resources:
  - group: "socialweb.computer"
    name: "childapplications"
    schema: "h8d277fa0c98c48ac.childapplications.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "bidders"
    schema: "h1281d445a5d9d690.bidders.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "dispatchertlses"
    schema: "h10b997e5a257f7dc.dispatchertlses.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "gatewayapis"
    schema: "h6fb3a888bade4895.gatewayapis.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "guestcontrolplanes"
    schema: "h44bccabe6ff16c5f.guestcontrolplanes.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "ingressproxies"
    schema: "hf4ca98ba6ba00c40.ingressproxies.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "pds"
    schema: "hc2f3b8aed498f83f.pds.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "plcs"
    schema: "hb489a78bd8561b0f.plcs.socialweb.computer"
    storage:
      crd: {}
  - group: "policy.socialweb.computer"
    name: "policyengines"
    schema: "h2a0dff8a4e2e0309.policyengines.policy.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "relays"
    schema: "h2a87f9f3c357ae30.relays.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "requesters"
    schema: "ha9b24400f3912bc1.requesters.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "sshservers"
    schema: "h6e35c720e9cc9153.sshservers.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "marketnetworks"
    schema: "hce49cad3b63bb54d.marketnetworks.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "portleases"
    schema: "h51d4aa6cfb7a7064.portleases.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "subnetleases"
    schema: "h1637367496a77f6f.subnetleases.socialweb.computer"
    storage:
      crd: {}
