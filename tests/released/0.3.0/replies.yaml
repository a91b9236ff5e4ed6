description: Is the related reply the more expected?
data: wide.csv
item: item
context: '{{question}}'
response: '{{related}}'
negatives: {given: ['{{unrelated}}']}
speakers: [Ann, Bo]
score: relative_total
metrics:
  accuracy: {top: 1, chance: 1/2}
