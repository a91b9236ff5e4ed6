extends: _rated.yaml
version: 2
description: >-
  After a short German story, people rated how much they expected the next sentence to be about each of five questions.
  Does the story make the same questions more expected for the model? This is narrative, not dialogue.
example: |-
  Als Jan in den Keller kam, war das Fahrrad weg.
  [Darum, wer das Fahrrad genommen hat. / Darum, wie hoch der Eiffelturm ist.]
citation: Tönnis & Tonhauser (2022), SALT 32, and their raters.
licence: None stated.
corpus: Tönnis & Tonhauser 2022
data: toennis2022
cluster: story
ratings: {columns: ratings, scale: [0, 100]}
