# What the next-turn tasks share. An item is a context, and each of its rows a rated reply.
item: context_id
conditions:
  candidate: '{{id}}'
context: '{{context}}'
context_turns: 2
turn_words: 40
response: '{{response}}'
speakers: [A, B]
score: fit
metrics:
  alignment:
    description: >-
      Rank correlation between people's mean rating of a reply and how much likelier the context makes it for the model.
    compute: spearman
    chance: 0
    human: ceiling
    blind: alignment_blind
    headline: true
  alignment_blind:
    description: >-
      The same correlation when each reply follows the context of another dialogue. This much of the agreement with
      people needs no understanding of the context.
    compute: spearman
    measure: wrong_context
    chance: 0
  ceiling:
    description: >-
      The noise ceiling: how well a model that knew every true rating would correlate with these raters. It is the
      square root of their split-half reliability.
    compute: ceiling
  length_baseline:
    description: Rank correlation between the ratings and the rule that a shorter reply is better.
    compute: spearman
    measure: length
