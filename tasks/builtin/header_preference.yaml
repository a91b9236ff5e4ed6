extends: _rejection.yaml
version: 2
description: >-
  People reject a side remark with "Wait no" more readily than they reject the main point with it.
  Does the model's preference for "Wait no" grow when the reply targets the relative clause?
example: 'Ines said, "The florist, who is learning Dutch, sold the van," and Tom replied, "[No / Wait no], she is not."'
score: sentence_mean
metrics:
  contrast:
    description: >-
      Share of items in which "Wait no" does better against "No" when the reply rejects the side remark than when it
      rejects the main point. Total probabilities are compared, so the rarity of "Wait no" cancels.
    holds: wait_no.embedded - no.embedded > wait_no.main - no.main
    measure: total_logprob
    chance: 0.5
    human: above chance
    human_basis: predicted
    human_source: Kim, Yu & Ettinger (2022) take the direction from Syrett & Koev (2015). No person judged these items.
    headline: true
  wait_no_not_at_issue:
    description: Share of items in which the model prefers "Wait no" to "No" for rejecting the side remark.
    holds: wait_no.embedded > no.embedded
    chance: 0.5
    human: above half
    human_basis: predicted
    human_source: Kim, Yu & Ettinger (2022) take the direction from Syrett & Koev (2015). No person judged these items.
  wait_no_at_issue:
    description: Share of items in which the model prefers "Wait no" to "No" for rejecting the main point.
    holds: wait_no.main > no.main
    chance: 0.5
    human: about half
    human_basis: predicted
    human_source: Kim, Yu & Ettinger (2022) take the direction from Syrett & Koev (2015). No person judged these items.
