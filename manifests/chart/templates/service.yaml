{{- if .Values.serviceMonitor.enabled }}
# Its name becomes the `job` label that the alerts expect.
apiVersion: v1
kind: Service
metadata:
  name: holdfast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "holdfast.selector" . | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}
