extends: _asked.yaml
version: 1
description: >-
  An answer can mean yes or no without saying so. Thirty people judged each of 215 such answers.
  Asked the same, does the model hear a yes where they did?
example: |-
  A: Are you coming to the party?
  B: My train leaves at six.
  What does B mean? [Definitely yes / Probably yes / Probably no / Definitely no]
citation: >-
  de Marneffe, Manning & Potts (2010), ACL; the Indirect Question-Answer Pair corpus by Potts (2011), and its raters.
licence: Repository GPL-2.
corpus: IQAP
same_items_as: indirect_answers_iqap
data: iqap
item: id
cluster: question
prompt: |
  Read this exchange. Answer the question with the number of one option.

  A: {{question}}
  B: {{answer}}

  Does B mean yes or no?
  {{options}}
  Answer:
options:
  definite_yes: Definitely yes
  probable_yes: Probably yes
  probable_no: Probably no
  definite_no: Definitely no
ratings:
  counts: {definite_yes: 2, probable_yes: 1, probable_no: -1, definite_no: -2}
