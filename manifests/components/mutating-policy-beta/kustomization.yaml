# The mutating policy for Kubernetes 1.34 and 1.35, where its API is in beta.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
- ../mutating-policy
patches:
- target: {kind: "MutatingAdmissionPolicy(Binding)?", name: holdfast}
  patch: |
    - {op: replace, path: /apiVersion, value: admissionregistration.k8s.io/v1beta1}
