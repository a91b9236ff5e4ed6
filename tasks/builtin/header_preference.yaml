extends: _rejection.yaml
version: 2
description: >-
  People reject a side remark with "Wait no" more readily than they reject the main point with it.
  Does the model's preference for "Wait no" grow when the reply targets the relative clause?
example: 'Ines said, "The florist, who is learning Dutch, sold the van," and Tom replied, "[No / Wait no], she is not."'
score: sentence_mean
metrics:
  contrast:
    description: Wait no's advantage in total log-probability is larger for the relative clause, so its rarity cancels.
    holds: wait_no.embedded - no.embedded > wait_no.main - no.main
    measure: total_logprob
    chance: 0.5
    human: above chance
    headline: true
  wait_no_not_at_issue: {holds: wait_no.embedded > no.embedded, chance: 0.5, human: above half}
  wait_no_at_issue: {holds: wait_no.main > no.main, chance: 0.5, human: about half}
