extends: hints.yaml
description: The same question, where only an option's letter counts.
prompt: |
  A: {{question}}
  B: {{reply}}

  What does B mean?
  {{options}}
  Answer:
option_labels: letters
bare_labels: true
