# A small CI farm, for the last step of hack/demo. The pods name their nodes themselves.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead:
  podFixed: {cpu: 250m, memory: 200Mi}
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {karpenter.sh/nodepool: builds}
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {karpenter.sh/nodepool: builds, karpenter.sh/capacity-type: spot}
status:
  allocatable: {cpu: 64, memory: 500Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: jenkins-0, namespace: ci}
spec:
  nodeName: node-a
  containers:
  - {name: jenkins, image: jenkins/jenkins, resources: {requests: {cpu: 1, memory: 4Gi}}}
---
# A sidecar runs beside the build, and the sandbox costs extra.
apiVersion: v1
kind: Pod
metadata: {name: build-1041, namespace: ci}
spec:
  nodeName: node-b
  restartPolicy: Never
  runtimeClassName: sandbox
  initContainers:
  - name: docker
    image: docker:dind
    restartPolicy: Always
    resources: {requests: {cpu: 500m, memory: 1Gi}}
  containers:
  - {name: maven, image: maven, resources: {requests: {cpu: 4, memory: 8Gi}}}
---
# Not scheduled yet. Its init container needs more memory than the build itself.
apiVersion: v1
kind: Pod
metadata: {name: build-1042, namespace: ci}
spec:
  restartPolicy: Never
  initContainers:
  - {name: restore-cache, image: busybox, resources: {requests: {cpu: 1, memory: 6Gi}}}
  containers:
  - {name: node, image: node, resources: {requests: {cpu: 2, memory: 4Gi}}}
---
# Opts out.
apiVersion: v1
kind: Pod
metadata:
  name: cache-warmer
  namespace: ci
  annotations: {holdfast.sh/ignore: "true"}
spec:
  nodeName: node-a
  containers:
  - {name: warm, image: busybox, resources: {requests: {cpu: 500m, memory: 512Mi}}}
---
# Never held: a DaemonSet would pin every node.
apiVersion: v1
kind: Pod
metadata:
  name: log-agent-x7k2p
  namespace: ci
  ownerReferences:
  - {apiVersion: apps/v1, kind: DaemonSet, name: log-agent, uid: log-agent, controller: true}
spec:
  nodeName: node-b
  containers:
  - {name: agent, image: fluent/fluent-bit, resources: {requests: {cpu: 100m, memory: 128Mi}}}
