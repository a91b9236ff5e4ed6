description: Is the fitting reply the most expected? The dialogues are model-written, and the ratings made up.
data: replies.jsonl
item: question
conditions: {kind: '{{kind}}'}
context: '{{question}}'
response: '{{reply}}'
correct: {kind: fitting}
ratings: {columns: made_up, aggregate: median, scale: [1, 5]}
score: relative
metrics:
  best: {top: 1, chance: 0.5, headline: true}
  alignment: {compute: spearman, measure: max, raw: true}
