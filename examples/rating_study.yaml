# The numbers in rating_study.csv are MADE-UP PLACEHOLDERS. No person gave them, and results on them mean nothing.
# They show the layout, a row for each rater and reply. Replace them with your participants' ratings.
description: Does the model expect the better-rated replies more? The ratings here are made-up placeholders.
citation: Model-written replies with made-up placeholder numbers, not people's ratings.
licence: MIT
data: rating_study.csv
item: item
conditions:
  type: '{{type}}'
context: '{{question}}'
response: '{{reply}}'
ratings: {columns: made_up_rating, rater: placeholder_rater, scale: [1, 5]}
speakers: [A, B]
score: fit
metrics:
  placeholder_alignment: {compute: spearman, chance: 0, blind: placeholder_blind, headline: true}
  placeholder_blind: {compute: spearman, measure: wrong_context, chance: 0}
  placeholder_ceiling: {compute: ceiling}
  placeholder_length_baseline: {compute: spearman, measure: length}
  indirect_over_unrelated: {holds: indirect > unrelated, chance: 0.5}
