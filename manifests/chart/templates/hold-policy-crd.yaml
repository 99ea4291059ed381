{{- /* A template, because `helm upgrade` does not install what is in crds/. */}}
{{- $crd := .Files.Get "files/hold-policy-crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "holdfast.labels" . | fromYaml) }}
{{- /* Deleting the CRD deletes every policy, so a reinstall would release the holds that it kept. */}}
{{- if not .Values.releaseOnUninstall }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
{{ toYaml $crd }}
