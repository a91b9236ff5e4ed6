extends: target_preference
version: 2
description: >-
  After "No", does the model prefer to reject the main point even when the side remark comes last? A model that only
  follows recency falls below chance. The items are model-written.
example: 'Ines said, "The florist thanked the driver, who is learning Dutch," and Tom replied, "No, she [did / is] not."'
citation: Model-written items, after the design of Kim, Yu & Ettinger (2022), COLING.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/final_appositives
cluster: pair
text: >-
  {{name1}} said, "{{subj}} {{transitive}} {{obj}}, who {{vp1}},"
  and {{name2}} replied, "{{header}}, {{prn}} {{aux}} not."
metrics:
  at_issue_no:
    description: >-
      Share of items in which, after "No", the model prefers to reject the main point rather than the side remark.
    holds: no.main > no.embedded
    by: [verb1, verb2, [verb1, verb2]]
    chance: 0.5
    headline: true
  stronger_with_no:
    description: >-
      Share of items in which the preference for rejecting the main point is stronger after "No" than after "Wait no".
    holds: no.main - no.embedded > wait_no.main - wait_no.embedded
    measure: total_logprob
    chance: 0.5
