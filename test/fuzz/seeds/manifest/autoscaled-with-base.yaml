kind: Deployment
metadata: {name: web}
spec: {replicas: 2, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}
#base
Pulled: example.com/web:1
Digest: sha256:00
---# chart
kind: Deployment
metadata: {name: web, annotations: {helm.sh/hook: "pre-install,test"}}
spec: {template: {spec: {containers: [{resources: {requests: {cpu: !!float 1_0.5}}}]}}}
---
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 0o10}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: canary}
spec: {replicas: 3, workloadRef: {kind: Deployment, name: web, scaleDown: onsuccess}}
---
kind: ScaledObject
metadata: {name: canary, annotations: {autoscaling.keda.sh/paused-replicas: "1"}}
spec: {scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: canary}}
