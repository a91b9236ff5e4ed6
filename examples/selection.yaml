description: Can the model pick the reply that fits, out of three?
citation: Model-written dialogues.
licence: MIT
data: selection.csv
item: id
context: ['{{turn1}}', '{{turn2}}']
response: '{{reply}}'
negatives:
  given: ['{{wrong1}}', '{{wrong2}}']
speakers: [A, B]
score: relative_total
metrics:
  accuracy: {top: 1, by: act, chance: 1/3, headline: true}
  mrr: {compute: mrr, chance: 11/18}
  length_baseline: {top: 1, measure: length, chance: 1/3}
