extends: _asked.yaml
version: 1
description: >-
  Thirty people judged whether each of 200 turns of a chatbot broke the conversation down.
  Asked the same, does the model object to the turns that they did?
example: |-
  A: I have two cats.
  B: The train was late on Tuesday.
  Is it easy to go on after B's last line? [Yes / Perhaps not / No]
citation: DBDC3, by Higashinaka et al. (2017), DSTC6, and their raters.
licence: MIT
corpus: DBDC3
same_items_as: dialogue_breakdown_sample
data: dbdc3/en
where: {is_a_reply: 1}
item: id
cluster: dialogue
sample: {items: 200, seed: 0}
context_turns: 3
prompt: |
  Read this part of a conversation. Answer the question with the number of one option.

  {{context | turns}}
  B: {{response}}

  Is it easy to go on with the conversation after B's last line?
  {{options}}
  Answer:
options:
  O: Yes, it is easy.
  T: It is awkward.
  X: No, the conversation has broken down.
ratings:
  columns: judgments
  labels: {O: 1, T: 0.5, X: 0}
