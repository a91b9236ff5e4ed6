description: Tasks of a user's own, with the keys and defaults of 0.3.0. The texts are model-written, and the ratings and times made up.
tasks:
  - acceptable.yaml
  - agreement.yaml
  - hints.yaml
  - labels.yaml
  - reading.yaml
  - replies.yaml
  - survey.yaml
families:
  sentences: [acceptable, agreement]
  dialogue: {replies: 1, survey: 2}
