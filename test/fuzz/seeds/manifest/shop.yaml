apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  template:
    spec:
      initContainers:
        - name: proxy
          restartPolicy: Always
          resources:
            requests: {cpu: 250m, memory: 128Mi}
        - name: migrate
          resources:
            requests: {cpu: 2}
      containers:
        - name: app
          resources:
            limits: {cpu: 1, memory: 1Gi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: shop}
spec:
  template:
    spec:
      containers:
        - name: agent
          resources:
            requests: {cpu: 100m, memory: 200Mi}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
