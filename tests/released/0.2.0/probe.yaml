description: Can a classifier tell the question's tokens from the reply's?
data: replies.csv
item: id
text: 'She asked: {{question}} He said: {{reply}}'
probe: {classes: {asked: question, answered: reply}, hidden_units: 8, test_share: 0.5, seed: 1}
metrics:
  accuracy: {compute: probe_accuracy}
  by_position: {compute: position_accuracy}
