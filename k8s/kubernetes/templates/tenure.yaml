{{- $config := mergeOverwrite (.Files.Get "deployment/tenure.yaml" | fromYaml) .Values.config }}
{{- $_ := set $config "homeNamespace" .Release.Namespace }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: tenure-config
  namespace: {{ .Release.Namespace | quote }}
data:
  tenure.yaml: {{ toYaml $config | quote }}

{{- $folders := .Values.podMonitor | ternary "rbac,deployment,monitoring" "rbac,deployment" }}
{{- range $path, $_ := .Files.Glob (printf "{%s}/*.yaml" $folders) }}
{{- range $text := $.Files.Get $path | splitList "\n---\n" }}
{{- $object := replace "tenure-system" (quote $.Release.Namespace) $text | fromYaml }}
{{- $controller := dig "metadata" "labels" "socialweb.computer/controller" "" $object }}

{{- /* The namespace is left out, so that `helm uninstall` cannot take the ledger with it. */}}
{{- if and $object.metadata (ne $object.kind "Namespace") (or (not $controller) (has $controller $config.controllers)) }}
{{- if eq $object.kind "Deployment" }}
{{- $pod := $object.spec.template }}
{{- $container := first $pod.spec.containers }}
{{- $_ := set $object.spec "replicas" $.Values.replicas }}
{{- $_ := set $pod.metadata "annotations" (dict "socialweb.computer/config" (toYaml $config | sha256sum)) }}
{{- $_ := set $container "image" (required "set image to the one that you have built and pushed" $.Values.image) }}
{{- $_ := set $container "resources" ($.Values.resources | default $container.resources) }}
{{- $_ := merge $pod.spec (pick $.Values "imagePullSecrets" "nodeSelector" "tolerations") }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
