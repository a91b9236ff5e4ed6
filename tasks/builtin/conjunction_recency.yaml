extends: _rejection.yaml
version: 1
description: >-
  A control. When both verb phrases are main points, does the model simply prefer the more recent one?
  A score of 0.5 is unbiased, and a model that ignores the context gets it too, so this task is never ranked.
example: 'Ines said, "The florist is learning Dutch and sold the van," and Tom replied, "No, she [did / is] not."'
ranked: false
text: '{{name1}} said, "{{subj}} {{vp1}} and {{vp2}}," and {{name2}} replied, "{{header}}, {{prn}} {{aux}} not."'
conditions:
  aux: {distant: '{{verb1}}', recent: '{{verb2}}'}
metrics:
  recent_no:
    description: Share of items in which, after "No", the model prefers to reject the later of two main points.
    holds: no.recent > no.distant
    chance: 0.5
    headline: true
  recent_wait_no:
    description: Share of items in which, after "Wait no", the model prefers to reject the later of two main points.
    holds: wait_no.recent > wait_no.distant
    chance: 0.5
