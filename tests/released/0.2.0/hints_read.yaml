description: Does the model expect the word that a hint stands for?
data: hints.csv
recode: {meant: {Y: yes, N: no}}
where: {meant: [yes, no]}
text: '{{question}} {{answer | capitalize}}, {{reply | uncapitalize}}'
conditions: {answer: [yes, no]}
correct: {answer: '{{meant}}'}
start_token: auto
score: sentence_total
metrics:
  accuracy: {top: 1, chance: 1/2}
