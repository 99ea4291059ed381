# For those who read the status, the heartbeat and the policies. It is bound to no one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: holdfast-reader
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [holdfast-status, holdfast-cluster]
  verbs: [get, list, watch]
- apiGroups: [holdfast.sh]
  resources: [holdpolicies]
  verbs: [get, list, watch]
