# The image that you have built and pushed. It has no default, since none is published.
image: ""
imagePullSecrets: []
replicas: 2
# These replace the pod's own, which deployment/deployment.yaml has.
resources: {}
nodeSelector: {}
tolerations: []
# Keys of Tenure's config file, laid over deployment/tenure.yaml. The home namespace is the
# release's namespace. The pods get only the roles of the controllers that are named here.
config: {}
# Needs the Prometheus Operator.
podMonitor: false
