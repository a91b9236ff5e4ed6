extends: _next_turn.yaml
description: People rated 1,200 chatbot replies. Does the model find the better-rated replies more fitting?
example: |-
  A: I just got back from Lisbon.
  B: [How was the trip? / I am a dog too.]
citation: GRADE, by Huang et al. (2020), EMNLP, and their raters.
licence: None stated.
corpus: [GRADE, ConvAI2, DailyDialog, EmpatheticDialogues]
data: grade
ratings: {columns: ratings, scale: [1, 5]}
