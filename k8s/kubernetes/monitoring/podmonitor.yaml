# For a cluster that runs the Prometheus Operator: kubectl apply -f k8s/kubernetes/monitoring
# Add whatever label your Prometheus' podMonitorSelector asks for.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tenure
  namespace: tenure-system
  labels: {app.kubernetes.io/name: tenure}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tenure}
  # The alerts expect the job to be named tenure.
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - {port: http, path: /metrics}
