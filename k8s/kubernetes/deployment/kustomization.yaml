# After `tenure install`: kubectl apply -k k8s/kubernetes/deployment
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - rbac.yaml
  - service.yaml
configMapGenerator:
  - name: tenure-config
    namespace: tenure-system
    files: [tenure.yaml]
# No image is published. Build and push one, as docs/deployment.md shows, and name it here.
images:
  - name: tenure
    newTag: local
