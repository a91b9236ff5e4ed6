extends: _rated.yaml
version: 2
description: >-
  Thirty people judged whether each turn of a chatbot broke the conversation down.
  Does the model expect the turns that they found fine?
example: |-
  A: I have two cats.
  B: [What are their names? / The train was late on Tuesday.]
citation: DBDC3, by Higashinaka et al. (2017), DSTC6, and their raters.
licence: MIT
corpus: DBDC3
data: dbdc3/en
where: {is_a_reply: 1}
item: id
cluster: dialogue
conditions: ~
sample: {items: 1000, seed: 0}
context_turns: 3
ratings:
  columns: judgments
  labels: {O: 1, T: 0.5, X: 0}
  anchors: {no breakdown: 1, possible breakdown: 0.5, breakdown: 0}
