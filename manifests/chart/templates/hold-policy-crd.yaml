{{- /* A template, because `helm upgrade` does not install what is in crds/. */}}
{{- $crd := .Files.Get "files/hold-policy-crd.yaml" | fromYaml }}
{{- $_ := set $crd.metadata "labels" (include "holdfast.labels" . | fromYaml) }}
{{ toYaml $crd }}
