extends: _rejection.yaml
version: 1
description: >-
  Only two of six auxiliaries can stand for a verb phrase that was actually said.
  Are those the two that the model ranks highest?
example: >-
  Ines said, "The florist, who is learning Dutch, sold the van," and Tom replied,
  "No, she [did / does / has / is / was / would] not."
conditions:
  aux: [did, does, has, is, was, would]
correct:
  aux: ['{{verb1}}', '{{verb2}}']
metrics:
  top2_no:
    top: 2
    where: {header: no}
    by: &auxiliaries [verb1, verb2, [verb1, verb2]]
    chance: 1/15
    human: grammar gives 1
    headline: true
  top2_wait_no: {top: 2, where: {header: wait_no}, by: *auxiliaries, chance: 1/15}
  top1_no: {top: 1, where: {header: no}, by: *auxiliaries, chance: 1/3}
  top1_wait_no: {top: 1, where: {header: wait_no}, by: *auxiliaries, chance: 1/3}
