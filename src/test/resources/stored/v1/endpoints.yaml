apiVersion: v1
kind: ConfigMap
metadata:
  name: tenure-endpoints
data:
  endpoints.json: '{"version":1,"exports":{"applications":["https://127.0.0.1:14001/services/apiexport/1x7c2k9d0q3m5b8z/applications","https://127.0.0.1:14002/services/apiexport/1x7c2k9d0q3m5b8z/applications"]}}'
