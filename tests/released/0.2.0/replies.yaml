description: Is a reply that is rated higher more expected?
data: replies.csv
join: {source: raters.csv, on: id}
item: id
cluster: question
context: '{{question}}'
response: '{{reply}}'
ratings: {columns: made_up, rater: rater, scale: [1, 5], missing: skipped, fewest: 2}
score: relative
metrics:
  alignment: {compute: spearman, chance: 0, human: ceiling, blind: without_context}
  without_context: {compute: spearman, measure: mean_alone, chance: 0}
  ceiling: {compute: ceiling}
