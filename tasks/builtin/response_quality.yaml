extends: _rated.yaml
version: 2
description: People rated 1,200 chatbot replies. Does the model expect the better-rated replies more?
example: |-
  A: I just got back from Lisbon.
  B: [How was the trip? / I am a dog too.]
citation: GRADE, by Huang et al. (2020), EMNLP, and their raters.
licence: None stated.
corpus: [GRADE, ConvAI2, DailyDialog, EmpatheticDialogues]
data: grade
ratings: {columns: ratings, aggregate: mean, scale: [1, 5]}
metrics:
  alignment:
    description: >-
      Rank correlation between people's ratings and how well the model finds that each response fits its context.
    compute: spearman
    by: [dataset]
    chance: 0
    human: ceiling
    blind: alignment_blind
    headline: true
