{{- /*
These hooks run after Helm has deleted the mutating policy, the Deployment, and the controller's
account and roles. So a replica that is slow to stop can no longer put anything back.
*/}}
{{- define "holdfast.hook" -}}
labels: {{- include "holdfast.labels" (first .) | nindent 2 }}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-weight: {{ last . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
# The controller makes the Lease. Naming it as a hook has Helm delete it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: holdfast
  namespace: {{ .Release.Namespace | quote }}
  {{- include "holdfast.hook" (list . 0) | nindent 2 }}
{{- if .Values.releaseOnUninstall }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: holdfast-release
  namespace: {{ .Release.Namespace | quote }}
  {{- include "holdfast.hook" (list . 0) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdfast-release
  {{- include "holdfast.hook" (list . 0) | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [pods, nodes]
  verbs: [list, patch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [holdfast-status, holdfast-cluster]
  verbs: [list, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: holdfast-release
  {{- include "holdfast.hook" (list . 1) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: holdfast-release}
subjects:
- kind: ServiceAccount
  name: holdfast-release
  namespace: {{ .Release.Namespace | quote }}
---
# Never apply this yourself: it takes off every hold. Render the chart with --no-hooks.
apiVersion: batch/v1
kind: Job
metadata:
  name: holdfast-release
  namespace: {{ .Release.Namespace | quote }}
  {{- include "holdfast.hook" (list . 2) | nindent 2 }}
spec:
  # An API server goes on using a deleted policy for a second or so. A second run, after the first,
  # releases the pods that were created meanwhile.
  completions: {{ ternary 2 1 .Values.mutatingPolicy.enabled }}
  parallelism: 1
  backoffLimit: 2
  activeDeadlineSeconds: 3600
  # A Job that failed stays this long, for its log.
  ttlSecondsAfterFinished: 86400
  template:
    metadata: {{- include "holdfast.podMetadata" (list . "release") | nindent 6 }}
    spec:
      serviceAccountName: holdfast-release
      restartPolicy: Never
      {{- include "holdfast.podSpec" . | nindent 6 }}
      containers:
      - {{- include "holdfast.container" . | nindent 8 }}
        args: [release, --all-namespaces]
{{- end }}
