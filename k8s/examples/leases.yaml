# A namespace here names a workspace: acme is root:acme, and acme--shop is root:acme:shop.
apiVersion: socialweb.computer/v1alpha1
kind: SubnetLease
metadata: {name: nodes, namespace: acme}
spec:
  clusterRef: {name: web}
  purpose: nodes
---
apiVersion: socialweb.computer/v1alpha1
kind: SubnetLease
metadata: {name: pods, namespace: acme}
spec:
  clusterRef: {name: web}
  purpose: pods
  prefix: 10.100.42.0/24 # this block and no other
---
apiVersion: socialweb.computer/v1alpha1
kind: PortLease
metadata: {name: ingress, namespace: acme}
spec:
  clusterRef: {name: web}
  purpose: ingress
---
apiVersion: socialweb.computer/v1alpha1
kind: SubnetLease
metadata: {name: database, namespace: acme--shop}
spec:
  prefixLength: 28
---
apiVersion: socialweb.computer/v1alpha1
kind: SubnetLease
metadata: {name: nodes, namespace: globex}
---
apiVersion: socialweb.computer/v1alpha1
kind: PortLease
metadata: {name: ssh, namespace: globex}
