{{- if .Values.dashboard.enabled }}
{{- $dashboard := .Files.Get "files/dashboard.json" | required "files/dashboard.json is missing" }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: holdfast-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "holdfast.labelsWith" (list . .Values.dashboard.labels) | nindent 4 }}
data:
  holdfast.json: {{ toJson $dashboard }}
{{- end }}
