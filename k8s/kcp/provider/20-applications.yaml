# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "apis.kcp.io/v1alpha2"
kind: "APIExport"
metadata:
  name: "applications"
spec:
  resources:
  - group: "socialweb.computer"
    name: "childapplications"
    schema: "h221ad942f8420eee.childapplications.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "bidders"
    schema: "ha95822da64b1471f.bidders.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "dispatchertlses"
    schema: "h1ad43e89c6471a08.dispatchertlses.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "gatewayapis"
    schema: "h7c80f9c2499a0722.gatewayapis.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "guestcontrolplanes"
    schema: "h37049598d24e90b9.guestcontrolplanes.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "ingressproxies"
    schema: "h8beb10f84d32903d.ingressproxies.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "pds"
    schema: "h92d0b641419081b8.pds.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "plcs"
    schema: "h3bed230dd4017673.plcs.socialweb.computer"
    storage:
      crd: {}
  - group: "policy.socialweb.computer"
    name: "policyengines"
    schema: "h172a58962a7700fb.policyengines.policy.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "relays"
    schema: "hf0986838cbaf6ef3.relays.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "requesters"
    schema: "he93de2e6f10d5dcf.requesters.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "sshservers"
    schema: "h6f8ec4183fa6c180.sshservers.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "marketnetworks"
    schema: "hd72c7b32d0c29d79.marketnetworks.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "poolviews"
    schema: "h539f13c323ddbadc.poolviews.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "portleases"
    schema: "ha449d09fee6cf7d8.portleases.socialweb.computer"
    storage:
      crd: {}
  - group: "socialweb.computer"
    name: "subnetleases"
    schema: "hb0c8af15cf353fba.subnetleases.socialweb.computer"
    storage:
      crd: {}
  maximalPermissionPolicy:
    local: {}
  permissionClaims:
  - resource: "configmaps"
    verbs:
    - "get"
    - "list"
    - "watch"
    - "create"
    - "update"
    - "patch"
    - "delete"
