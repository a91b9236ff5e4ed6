extends: _rejection.yaml
version: 1
description: >-
  Target preference minus conjunction recency, paired by item.
  Above zero, the preference for the main clause is more than a preference for the last verb phrase.
example: '"The florist[, who is learning Dutch, / is learning Dutch and] sold the van," ... "No, she [did / is] not."'
text: '{{name1}} said, "{{frame}}," and {{name2}} replied, "{{header}}, {{prn}} {{aux}} not."'
conditions:
  aux: {first: '{{verb1}}', last: '{{verb2}}'}
  frame:
    appositive: '{{subj}}, who {{vp1}}, {{vp2}}'
    conjunction: '{{subj}} {{vp1}} and {{vp2}}'
metrics:
  beyond_recency_no:
    mean: (no.last.appositive > no.first.appositive) - (no.last.conjunction > no.first.conjunction)
    chance: 0
    headline: true
  beyond_recency_wait_no:
    mean: (wait_no.last.appositive > wait_no.first.appositive) - (wait_no.last.conjunction > wait_no.first.conjunction)
    chance: 0
