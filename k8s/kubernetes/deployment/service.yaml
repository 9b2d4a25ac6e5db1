# The probes and metrics, for a ServiceMonitor or for `kubectl port-forward service/tenure 8080`.
# The live page names tenants, so it answers through the port-forward and not through the Service.
apiVersion: v1
kind: Service
metadata:
  name: tenure
  namespace: tenure-system
  labels: {app.kubernetes.io/name: tenure}
spec:
  selector: {app.kubernetes.io/name: tenure}
  # A replica that is not ready is the one that most needs looking at.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 8080, targetPort: http}
