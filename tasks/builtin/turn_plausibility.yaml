extends: _rated.yaml
version: 1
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
  alignment_negatives: {compute: spearman, where: {target: 0}, chance: 0}
  alignment_per_context: {compute: spearman, per_item: true, chance: 0}
  r10_at_1: {top: 1, chance: 0.1, human: raters_r10_at_1}
  f1: {compute: f1, human: raters_f1}
  raters_r10_at_1: {top: 1, measure: mean_rating, chance: 0.1}
  raters_f1: {compute: f1, measure: mean_rating}
  raters_median_r10_at_1: {top: 1, measure: median_rating, chance: 0.1}
  raters_median_f1: {compute: f1, measure: median_rating}
