extends: _rejection.yaml
version: 2
description: >-
  A rejection usually aims at the main point of what was said, not at a side remark.
  After "No", does the model prefer the auxiliary that points at the main clause?
example: 'Ines said, "The florist, who is learning Dutch, sold the van," and Tom replied, "No, she [did / is] not."'
metrics:
  at_issue_no:
    holds: no.main > no.embedded
    by: &auxiliaries [verb1, verb2, [verb1, verb2]]
    chance: 0.5
    human: above chance
    headline: true
  at_issue_wait_no: {holds: wait_no.main > wait_no.embedded, by: *auxiliaries, chance: 0.5}
  stronger_with_no:
    holds: no.main - no.embedded > wait_no.main - wait_no.embedded
    measure: total_logprob
    chance: 0.5
    human: above chance
