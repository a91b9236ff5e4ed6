description: Tasks of a user's own, of every kind. The texts are model-written, and the ratings and times made up.
tasks:
  - causes.yaml
  - cleft.json
  - commas.yaml
  - hints.yaml
  - hints_read.yaml
  - paired.yaml
  - probe.yaml
  - reading.yaml
  - replies.yaml
  - selection.yaml
families:
  sentences: [causes, commas]
  dialogue: {hints: 1, replies: 2}
