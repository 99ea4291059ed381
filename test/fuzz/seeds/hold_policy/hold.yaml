metadata: {name: builds}
spec:
  effect: Hold
  namespaceSelector: {matchLabels: {team: ci}}
  ownerKinds: [Job, None]
  duration: 4h
  stuckAfter: 15m
  allowWindows: ["0 2 * * mon for 2h in Europe/Berlin"]
  from: "2027-01-01T00:00:00Z"
