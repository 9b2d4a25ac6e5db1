# After `tenure install`: kubectl apply -k k8s/kubernetes/deployment
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
configMapGenerator:
  - name: tenure-config
    namespace: tenure-system
    files: [tenure.yaml]
# No image is published. Build one from the Dockerfile and name it here.
images:
  - name: tenure
    newTag: local
