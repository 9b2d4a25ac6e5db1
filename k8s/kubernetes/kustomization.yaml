# Everything at once, for a cluster on which Tenure alone defines these kinds. Applying it replaces
# every CRD. Elsewhere, run `tenure install` and apply deployment/ by itself. To remove it, run
# `tenure uninstall`: `kubectl delete -k` would delete the ledger, and wait for ever on a finalizer.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/bidders.socialweb.computer.yaml
  - crds/childapplications.socialweb.computer.yaml
  - crds/clusters.socialweb.computer.yaml
  - crds/dispatchertlses.socialweb.computer.yaml
  - crds/gatewayapis.socialweb.computer.yaml
  - crds/guestcontrolplanes.socialweb.computer.yaml
  - crds/guestidentitygrants.socialweb.computer.yaml
  - crds/hostprocesses.socialweb.computer.yaml
  - crds/ingressproxies.socialweb.computer.yaml
  - crds/marketnetworks.socialweb.computer.yaml
  - crds/openbaoservers.socialweb.computer.yaml
  - crds/pds.socialweb.computer.yaml
  - crds/plcs.socialweb.computer.yaml
  - crds/policyengines.policy.socialweb.computer.yaml
  - crds/poolviews.socialweb.computer.yaml
  - crds/portleases.socialweb.computer.yaml
  - crds/portpools.socialweb.computer.yaml
  - crds/relays.socialweb.computer.yaml
  - crds/requesters.socialweb.computer.yaml
  - crds/sshservers.socialweb.computer.yaml
  - crds/subnetleases.socialweb.computer.yaml
  - crds/subnetpools.socialweb.computer.yaml
  - rbac/00-home.yaml
  - rbac/10-operator.yaml
  - rbac/20-tenant.yaml
  - rbac/30-priority.yaml
  - deployment
