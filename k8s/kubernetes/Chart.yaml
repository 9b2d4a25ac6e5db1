# This folder is both a Helm chart and a kustomization. The chart reads the manifests beside it.
apiVersion: v2
name: tenure
description: Subnet and port leases, and reports on child applications, for many tenant namespaces
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.31.0-0"
