version: 1
description: >-
  What does a speaker mean by a white lie, a hint, an ironic remark or a metaphor? Which ending makes a joke, and do two
  sentences cohere? 374 people answered each of these 169 multiple-choice questions. Does the model get them right?
example: |-
  Ann walks in soaking wet. Ben says, "Lovely weather." What does Ben mean?
  [The weather is bad. / The weather is good. / Ann looks lovely. / He wants a walk.]
citation: Hu, Floyd, Jouravlev, Fedorenko & Gibson (2023), ACL, and their participants.
licence: None stated.
corpus: Hu et al.'s pragmatics items
data: hu2023
item: id
start_token: auto
prompt: |
  {{question}}
  {{options}}
  Answer:
options: '{{choices}}'
correct: {option: '{{answer}}'}
ratings: chosen
metrics:
  accuracy:
    description: Share of the questions on which the model's likeliest option is the correct one.
    compute: accuracy
    # 40 questions have two options, 84 have four and 45 have five.
    chance: 50/169
    human: people_accuracy
    by: phenomenon
    headline: true
  distance:
    description: >-
      The share of the model's answer that would have to move to other options to match people's answers. Lower is
      closer.
    compute: distance
    by: phenomenon
  people_accuracy:
    description: Share of people's answers that are correct.
    compute: people_accuracy
    by: phenomenon
