description: Asked what a hint means, does the model say so?
data: hints.csv
recode: {meant: {Y: yes, N: no}}
where: {meant: [yes, no]}
prompt: |
  Ann asks: {{question}}
  Bo says: {{reply}}
  Does Bo mean yes or no? He means
options: {yes: yes, no: no}
option_labels: texts
correct: {option: '{{meant}}'}
metrics:
  accuracy: {compute: accuracy, chance: 1/2}
