# What the tasks share in which a model is asked for a rating. Their prompts are model-written.
start_token: auto
metrics:
  alignment:
    description: Rank correlation between people's ratings and the rating that the model gives when it is asked.
    compute: expected_rating
    chance: 0
    human: ceiling
    headline: true
  distance:
    description: >-
      The share of the model's answer that would have to move to other options to match people's answers. Lower is
      closer.
    compute: distance
  ceiling:
    description: >-
      The noise ceiling: how well a model that knew every true rating would correlate with these raters. It is the
      square root of their split-half reliability.
    compute: ceiling
