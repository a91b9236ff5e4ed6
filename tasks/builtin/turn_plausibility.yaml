extends: _rated.yaml
version: 2
description: >-
  People rated how plausible 100 responses are as the next turn of a telephone conversation.
  Does the model find the same responses expected? The pairs come from ten contexts, so the interval is wide.
example: |-
  A: we finally got the roof fixed
  B: [oh good was it expensive / i never cared much for tennis]
citation: >-
  Wallbridge, Bell & Lai (2023). Do dialogue representations align with perception? An empirical study. EACL.
  Ratings by the participants of Wallbridge, Lai & Bell (2022), Interspeech.
licence: Ratings MIT; Switchboard keeps its own terms.
corpus: Switchboard
data: wallbridge2022/switchboard
correct: {target: 1}
ratings: {columns: ratings, aggregate: median, scale: [1, 5]}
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
  r10_at_1:
    description: Share of contexts in which the model puts the real next turn first among ten.
    top: 1
    chance: 0.1
    human: raters_r10_at_1
  f1:
    description: >-
      How well one cut-off on the model's score parts the real turns from the others (F1, at the best cut-off).
    compute: f1
    human: raters_f1
  raters_r10_at_1:
    description: Share of contexts in which people's mean rating puts the real next turn first among ten.
    top: 1
    measure: mean_rating
    chance: 0.1
  raters_f1:
    description: >-
      How well one cut-off on people's mean rating parts the real turns from the others (F1, at the best cut-off).
    compute: f1
    measure: mean_rating
  raters_median_r10_at_1:
    description: Share of contexts in which people's median rating puts the real next turn first among ten.
    top: 1
    measure: median_rating
    chance: 0.1
  raters_median_f1:
    description: >-
      How well one cut-off on people's median rating parts the real turns from the others (F1, at the best cut-off).
    compute: f1
    measure: median_rating
