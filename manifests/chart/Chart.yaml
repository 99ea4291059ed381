apiVersion: v2
name: holdfast
description: Keeps the autoscaler away from the pods of annotated namespaces
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [karpenter, cluster-autoscaler, descheduler]
