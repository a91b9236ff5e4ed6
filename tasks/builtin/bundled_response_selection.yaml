extends: response_selection
version: 1
description: >-
  After three turns of a dialogue, can the model pick the turn that really came next out of ten? The dialogues are
  model-written, and keep their case and punctuation.
example: |-
  A: Do you have a garden?
  B: Just a few pots.
  A: What do you grow?
  B: [Mostly tomatoes. / No, I voted by mail. / ...]
citation: Model-written dialogues, after the design of Wallbridge, Bell & Lai (2023), EACL.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/dialogues
dialogues: {context_turns: 3, response_words: [1, 30]}
sample: ~
metrics:
  r10_at_1:
    description: Share of contexts in which the model puts the real next turn first among ten.
    top: 1
    chance: 0.1
    headline: true
