extends: _next_turn.yaml
description: >-
  People rated how plausible 100 replies are as the next turn of a telephone conversation. Does the model find the same
  replies fitting? They come from ten contexts, so the interval is wide.
example: |-
  A: we finally got the roof fixed
  B: [oh good was it expensive / i never cared much for tennis]
citation: Ratings by the participants of Wallbridge, Lai & Bell (2022), Interspeech. Switchboard by Godfrey et al. (1992).
licence: Ratings MIT; Switchboard keeps its own terms.
corpus: Switchboard
data: wallbridge2022/switchboard
ratings: {columns: ratings, scale: [1, 5]}
