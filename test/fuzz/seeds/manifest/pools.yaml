kind: NodePool
metadata: {name: aws}
spec:
  template:
    metadata: {labels: {team: ci}}
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: a}
      requirements: [{key: karpenter.k8s.aws/instance-cpu, operator: Gte, values: ["4"]}]
      taints: [{key: sla, value: "950", effect: NoSchedule}]
---
{kind: NodePool, metadata: {name: aks}, spec: {template: {spec: {nodeClassRef: {name: b}}}}}
---
{kind: EC2NodeClass, metadata: {name: a}, spec: {amiSelectorTerms: [{alias: windows2022@latest}]}}
---
{kind: AKSNodeClass, metadata: {name: b}, spec: {imageFamily: AzureLinux, fipsMode: FIPS}}
---
kind: List
items:
  - kind: DaemonSet
    metadata: {name: large}
    spec:
      template:
        spec: &pod
          containers: [{resources: {requests: {cpu: 1, memory: 1Gi}}}]
          tolerations: [{key: sla, operator: Gt, value: "900"}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms:
                  - matchExpressions:
                      - {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["16"]}
                      - {key: topology.kubernetes.io/zone, operator: NotIn, values: [a, b]}
                  - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]
  - kind: DaemonSet
    metadata: {name: spot}
    spec: {template: {spec: {<<: *pod, nodeSelector: {karpenter.sh/capacity-type: spot}}}}
