# What the tasks with human ratings share. An item is a context, and each of its rows a candidate response.
item: context_id
conditions:
  candidate: '{{id}}'
context: '{{context}}'
response: '{{response}}'
score: relative
metrics:
  alignment:
    description: Spearman between the ratings and how much the context lowers the response's mean surprisal.
    compute: spearman
    chance: 0
    human: ceiling
    blind: alignment_blind
    headline: true
  alignment_blind:
    description: Spearman between the ratings and how expected the response is with no context at all.
    compute: spearman
    measure: mean_alone
    chance: 0
  spearman_total: {compute: spearman, measure: total, raw: true}
  spearman_mean: {compute: spearman, measure: mean, raw: true}
  spearman_relative: {compute: spearman, measure: relative, raw: true}
  spearman_max: {compute: spearman, measure: max, raw: true}
  spearman_var: {compute: spearman, measure: var, raw: true}
  spearman_relative_total: {compute: spearman, measure: relative_total, raw: true}
  ceiling: {compute: ceiling, description: The raters' split-half reliability.}
  length_baseline: {compute: spearman, measure: length, description: 'Alignment of "shorter is better".'}
