extends: pragmatics
version: 1
description: >-
  The 169 questions of `pragmatics` exactly as Hu et al. put them to models: in their five random orders, each counted
  by itself, with no start token, with a space after "Answer:", and with only the bare digits as answers.
data: hu2023/orders
conditions:
  order: '{{order}}'
start_token: none
prompt: "{{question}}\n{{options}}\nAnswer: "
options:
  - '{{choice1}}'
  - '{{choice2}}'
  - '{{choice3 | optional}}'
  - '{{choice4 | optional}}'
  - '{{choice5 | optional}}'
option_orders: fixed
bare_labels: true
ratings: ~
metrics:
  accuracy:
    description: Share of the prompts on which the model's likeliest option is the correct one.
    compute: accuracy
    chance: 50/169
    by: phenomenon
  distance: ~
  people_accuracy: ~
