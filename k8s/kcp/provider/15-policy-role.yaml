# Generated from the Java records: mvn test -Dtest='*SchemasTest' -Dregenerate
apiVersion: "rbac.authorization.k8s.io/v1"
kind: "ClusterRole"
metadata:
  name: "tenure-tenant-policy"
rules:
- apiGroups:
  - "socialweb.computer"
  resources:
  - "childapplications"
  - "clusters"
  - "clusters/status"
  - "bidders"
  - "bidders/status"
  - "dispatchertlses"
  - "dispatchertlses/status"
  - "gatewayapis"
  - "gatewayapis/status"
  - "guestcontrolplanes"
  - "guestcontrolplanes/status"
  - "ingressproxies"
  - "ingressproxies/status"
  - "pds"
  - "pds/status"
  - "plcs"
  - "plcs/status"
  - "relays"
  - "relays/status"
  - "requesters"
  - "requesters/status"
  - "sshservers"
  - "sshservers/status"
  - "guestidentitygrants"
  - "hostprocesses"
  - "marketnetworks"
  - "marketnetworks/status"
  - "openbaoservers"
  - "poolviews"
  - "portleases"
  - "subnetleases"
  verbs:
  - "*"
- apiGroups:
  - "socialweb.computer"
  resources:
  - "childapplications/status"
  - "guestidentitygrants/status"
  - "hostprocesses/status"
  - "openbaoservers/status"
  - "poolviews/status"
  - "portleases/status"
  - "subnetleases/status"
  verbs:
  - "get"
- apiGroups:
  - "policy.socialweb.computer"
  resources:
  - "policyengines"
  - "policyengines/status"
  verbs:
  - "*"
