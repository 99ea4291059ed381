apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- chart/files/hold-policy-crd.yaml
- rbac.yaml
- reader.yaml
- deployment.yaml
- disruption-budget.yaml
labels:
- pairs: {app.kubernetes.io/name: holdfast}
