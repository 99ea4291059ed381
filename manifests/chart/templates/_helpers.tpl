{{/* No name depends on the release's: a cluster has one holdfast, and Helm refuses a second. */}}

{{- define "holdfast.labels" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes a list of the context and the user's own labels. */}}
{{- define "holdfast.labelsWith" -}}
{{ merge (include "holdfast.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{- define "holdfast.taintKeys" -}}
["holdfast.sh/retiring", "status-taint.cluster-autoscaler.kubernetes.io/holdfast-retiring"]
{{- end }}

{{- define "holdfast.selector" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/component: controller
{{- end }}
