- group: example.com
  kind: Database
  stopped: spec.paused | spec.state=off
  pods:
    - each: spec.pools.*
      name: .name
      unless: "@key=spare"
      containers: [{resources: .resources, default: {limits: {cpu: 1}}}]
      replicas: .size | 2
      maxReplicas: metadata.annotations.example\.com/max
      times: spec.shards
      minus: 1
#kinds
kind: List
items:
  - apiVersion: example.com/v1
    kind: Database
    metadata: {name: a, annotations: {example.com/max: "9"}}
    spec: {shards: 3, pools: {hot: {size: 3, resources: {requests: {cpu: 2}}}, spare: {}}}
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: b}
    spec:
      enableInTreeAutoscaling: true
      headGroupSpec: {template: &pod {spec: {containers: [{resources: {limits: {cpu: 1}}}]}}}
      workerGroupSpecs: [{groupName: w, maxReplicas: 4, numOfHosts: 2, template: *pod}]
  - apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    metadata: {name: c}
    spec: {replicatedJobs: [{name: j, template: {spec: {parallelism: 2, template: *pod}}}]}
  - apiVersion: example.com/v1
    kind: Cache
    metadata: {name: d, ownerReferences: [{kind: Pod, name: e, controller: true}]}
    spec: {replicas: 2, resources: {requests: {memory: 1Gi}}}
