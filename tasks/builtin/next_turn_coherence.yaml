extends: _next_turn.yaml
description: >-
  People rated seven candidates for the next turn of a telephone conversation. Does the model order them as they do?
  This is a fixed sample of 40 of the 1,000 rated contexts.
example: |-
  A: We drove down in March.
  B: [How long did that take? / I mostly read mysteries. / ...]
citation: Cervone & Riccardi (2020), SIGDIAL, and their raters. Switchboard by Godfrey et al. (1992).
licence: Ratings MIT; Switchboard keeps its own terms.
corpus: Switchboard
data: swbd_coh
cluster: conversation
sample: {items: 40, seed: 0}
ratings: {columns: ratings, scale: [1, 3]}
