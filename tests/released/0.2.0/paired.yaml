extends: replies.yaml
description: The same replies, grouped by their question.
item: question
cluster: ~
conditions: {which: '{{kind}}'}
metrics:
  ceiling: ~
  without_context: ~
  alignment: {compute: pearson, chance: 0}
  within: {compute: spearman, per_item: true, chance: 0}
