extends: _rejection.yaml
version: 2
description: >-
  A rejection usually aims at the main point of what was said, not at a side remark.
  After "No", does the model prefer the auxiliary, such as "did" or "is", that points at the main clause?
example: 'Ines said, "The florist, who is learning Dutch, sold the van," and Tom replied, "No, she [did / is] not."'
metrics:
  at_issue_no:
    description: >-
      Share of items in which, after "No", the model prefers to reject the main point rather than the side remark.
    holds: no.main > no.embedded
    by: &auxiliaries [verb1, verb2, [verb1, verb2]]
    chance: 0.5
    human: above chance
    human_basis: predicted
    human_source: Kim, Yu & Ettinger (2022) take the direction from Syrett & Koev (2015). No person judged these items.
    headline: true
  at_issue_wait_no:
    description: >-
      Share of items in which, after "Wait no", the model prefers to reject the main point rather than the side remark.
    holds: wait_no.main > wait_no.embedded
    by: *auxiliaries
    chance: 0.5
  stronger_with_no:
    description: >-
      Share of items in which the preference for rejecting the main point is stronger after "No" than after "Wait no".
    holds: no.main - no.embedded > wait_no.main - wait_no.embedded
    measure: total_logprob
    chance: 0.5
    human: above chance
    human_basis: predicted
    human_source: Kim, Yu & Ettinger (2022) take the direction from Syrett & Koev (2015). No person judged these items.
