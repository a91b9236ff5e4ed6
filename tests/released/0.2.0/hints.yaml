description: Asked what a hint means, does the model say so?
data: hints.csv
recode: {meant: {Y: yes, N: no}}
where: {meant: [yes, no]}
start_token: auto
prompt: |
  A: {{question}}
  B: {{reply}}

  What does B mean?
  {{options}}
  Answer:
options: {yes: Yes, no: No}
option_labels: letters
option_orders: reversed
same_items_as: hints_read
correct: {option: '{{meant}}'}
ratings: {columns: made_up, separator: ',', labels: {yes: 1, no: 0}}
metrics:
  accuracy: {compute: accuracy, chance: 1/2}
  alignment: {compute: expected_rating, chance: 0}
  distance: {compute: distance}
  people: {compute: people_accuracy}
