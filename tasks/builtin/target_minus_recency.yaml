extends: _rejection.yaml
version: 1
description: >-
  Is the model's preference for rejecting the main point more than a preference for the last verb phrase? Above zero, it
  is. This is target preference minus conjunction recency, paired by item.
example: '"The florist[, who is learning Dutch, / is learning Dutch and] sold the van," ... "No, she [did / is] not."'
text: '{{name1}} said, "{{frame}}," and {{name2}} replied, "{{header}}, {{prn}} {{aux}} not."'
conditions:
  aux: {first: '{{verb1}}', last: '{{verb2}}'}
  frame:
    appositive: '{{subj}}, who {{vp1}}, {{vp2}}'
    conjunction: '{{subj}} {{vp1}} and {{vp2}}'
metrics:
  beyond_recency_no:
    description: >-
      After "No", the share of items in which the model rejects the last verb phrase when that is the only main point,
      minus the share when both verb phrases are main points.
    mean: (no.last.appositive > no.first.appositive) - (no.last.conjunction > no.first.conjunction)
    chance: 0
    headline: true
  beyond_recency_wait_no:
    description: >-
      After "Wait no", the share of items in which the model rejects the last verb phrase when that is the only main
      point, minus the share when both verb phrases are main points.
    mean: (wait_no.last.appositive > wait_no.first.appositive) - (wait_no.last.conjunction > wait_no.first.conjunction)
    chance: 0
