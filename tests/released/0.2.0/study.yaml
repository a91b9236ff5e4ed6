description: Six tasks of a user's own. The texts are model-written, and the ratings and times made up.
tasks: [causes.yaml, commas.yaml, cleft.json, hints.yaml, reading.yaml, replies.yaml]
families:
  sentences: [causes, commas]
  dialogue: {hints: 1, replies: 2}
