# Its status shows the sandbox's front, and the ports of the PortLeases that name it.
apiVersion: socialweb.computer/v1alpha1
kind: Cluster
metadata:
  name: web
  namespace: acme
spec:
  account: acme
  running: true
