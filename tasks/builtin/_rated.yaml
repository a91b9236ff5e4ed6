# What the tasks with human ratings share. An item is a context, and each of its rows a candidate response.
item: context_id
conditions:
  candidate: '{{id}}'
context: '{{context}}'
response: '{{response}}'
score: relative
metrics:
  alignment:
    description: >-
      Rank correlation between people's ratings and how well the model finds that each response fits its context.
    compute: spearman
    chance: 0
    human: ceiling
    blind: alignment_blind
    headline: true
  alignment_blind:
    description: >-
      The same correlation when each response follows the context of another dialogue. This much of the agreement with
      people needs no understanding of the context.
    compute: spearman
    measure: wrong_context
    chance: 0
  spearman_total:
    description: >-
      Rank correlation between the ratings and the response's total surprisal. Negative means agreement with people.
    compute: spearman
    measure: total
    raw: true
  spearman_mean:
    description: >-
      Rank correlation between the ratings and the response's mean surprisal per token. Negative means agreement with
      people.
    compute: spearman
    measure: mean
    raw: true
  spearman_relative:
    description: >-
      Rank correlation between the ratings and the response's mean surprisal in context minus that with no context.
      Negative means agreement with people.
    compute: spearman
    measure: relative
    raw: true
  spearman_max:
    description: >-
      Rank correlation between the ratings and the surprisal of the response's most surprising token. Negative means
      agreement with people.
    compute: spearman
    measure: max
    raw: true
  spearman_var:
    description: >-
      Rank correlation between the ratings and how much surprisal jumps from one token to the next. Negative means
      agreement with people.
    compute: spearman
    measure: var
    raw: true
  spearman_relative_total:
    description: >-
      Rank correlation between the ratings and the response's total surprisal in context minus that with no context.
      Negative means agreement with people.
    compute: spearman
    measure: relative_total
    raw: true
  ceiling:
    description: >-
      The noise ceiling: how well a model that knew every true rating would correlate with these raters. It is the
      square root of their split-half reliability.
    compute: ceiling
  length_baseline:
    description: Rank correlation between the ratings and the rule that a shorter response is better.
    compute: spearman
    measure: length
