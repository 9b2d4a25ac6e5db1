# The application "shop" of workspace root:acme, with two components in root:acme:shop:app.
#
#   kubectl -n acme get childapplications
#   kubectl -n acme--shop--app patch relay firehose --subresource=status --type=merge \
#     -p '{"status": {"ready": false, "phase": "Failed"}}'
apiVersion: socialweb.computer/v1alpha1
kind: MarketNetwork
metadata: {name: market, namespace: acme}
spec:
  apps:
    - name: shop
---
apiVersion: socialweb.computer/v1alpha1
kind: ChildApplication
metadata: {name: shop, namespace: acme}
spec:
  networkRef: {name: market}
  app: shop
---
# In production, each component's own controller writes its status.
apiVersion: socialweb.computer/v1alpha1
kind: Pds
metadata: {name: accounts, namespace: acme--shop--app}
status: {ready: true, phase: Running}
---
apiVersion: socialweb.computer/v1alpha1
kind: Relay
metadata: {name: firehose, namespace: acme--shop--app}
status: {ready: true, phase: Running}
