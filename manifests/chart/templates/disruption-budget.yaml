apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: holdfast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
spec:
  # One pod may always go, however many there are, and a broken one never holds up a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "holdfast.selector" . | nindent 6 }}
