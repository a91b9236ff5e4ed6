extends: _rejection.yaml
version: 1
description: >-
  Of six auxiliaries, such as "did" and "is", only two can stand for a verb phrase that was actually said.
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
    description: >-
      Share of items in which, after "No", the two auxiliaries that the model ranks highest are the two that fit.
    top: 2
    where: {header: no}
    by: &auxiliaries [verb1, verb2, [verb1, verb2]]
    chance: 1/15
    human: grammar gives 1
    human_basis: predicted
    human_source: English grammar allows only these two auxiliaries. No person judged these items.
    headline: true
  top2_wait_no:
    description: >-
      Share of items in which, after "Wait no", the two auxiliaries that the model ranks highest are the two that fit.
    top: 2
    where: {header: wait_no}
    by: *auxiliaries
    chance: 1/15
  top1_no:
    description: >-
      Share of items in which, after "No", the auxiliary that the model ranks highest is one of the two that fit.
    top: 1
    where: {header: no}
    by: *auxiliaries
    chance: 1/3
  top1_wait_no:
    description: >-
      Share of items in which, after "Wait no", the auxiliary that the model ranks highest is one of the two that fit.
    top: 1
    where: {header: wait_no}
    by: *auxiliaries
    chance: 1/3
