kind: List
items:
  - kind: LimitRange
    metadata: {name: floor}
    spec: {limits: [{type: Container, min: {cpu: 1m}, max: &big {cpu: 4, memory: 1e9}}]}
  - kind: RuntimeClass
    metadata: {name: box}
    overhead: {podFixed: {cpu: .25}}
    scheduling: {nodeSelector: {box: "yes"}, tolerations: [{key: box, operator: Exists}]}
  - kind: NodePool
    metadata: {name: boxes}
    spec:
      template:
        metadata: {labels: {box: "yes"}}
        spec:
          taints: [{key: box, effect: NoSchedule}]
          requirements: [{key: cpus, operator: Gt, values: ["4"]}]
  - kind: DaemonSet
    metadata: {name: agent}
    spec:
      template: &template
        spec:
          runtimeClassName: box
          resources: {limits: {<<: *big}}
          containers: [{resources: {limits: {cpu: 1, a.io/gpu: 2}}}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: a, operator: NotIn, values: [b]}]}]
  - kind: CronJob
    metadata: {name: nightly}
    spec: {jobTemplate: {spec: {parallelism: 2147483647, template: *template}}}
