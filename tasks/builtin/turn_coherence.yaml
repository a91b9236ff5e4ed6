extends: _rated.yaml
version: 2
description: >-
  People rated seven candidates for the next turn at 1,000 points in telephone conversations: the real turn, three from later or
  earlier in the same call, and three from other calls. Does the model order them as people do?
example: |-
  A: We drove down in March.
  B: [How long did that take? / I mostly read mysteries. / ...]
citation: Cervone & Riccardi (2020), SIGDIAL, and their raters. Switchboard by Godfrey et al. (1992).
licence: Ratings MIT; Switchboard keeps its own terms.
corpus: Switchboard
data: swbd_coh
cluster: conversation
correct: {target: 1}
ratings: {columns: ratings, aggregate: mean, scale: [1, 3]}
metrics:
  alignment_negatives:
    description: Rank correlation with people's ratings, leaving out the turns that really came next.
    compute: spearman
    where: {target: 0}
    chance: 0
  alignment_per_context:
    description: Rank correlation with people's ratings among the responses to one context, averaged over the contexts.
    compute: spearman
    per_item: true
    chance: 0
  r7_at_1:
    description: Share of contexts in which the model puts the real next turn first among seven.
    top: 1
    chance: 1/7
    human: raters_r7_at_1
  raters_r7_at_1:
    description: Share of contexts in which people's mean rating puts the real next turn first among seven.
    top: 1
    measure: mean_rating
    chance: 1/7
