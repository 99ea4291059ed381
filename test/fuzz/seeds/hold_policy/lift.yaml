metadata: {name: kernel-fix}
spec:
  effect: Lift
  namespaceSelector: {}
  podSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
  nodeSelector: {matchExpressions: [{key: cores, operator: Lt, values: ["33"]}]}
  until: "2027-03-09"
  reason: tonight
