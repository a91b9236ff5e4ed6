extends: _rejection.yaml
version: 1
description: >-
  Can a small classifier tell from a token's last-layer state whether it is in the main clause, the relative clause or
  neither? Read it beside the position baseline, which sees only how far the token is from each end of the text.
example: 'Ines said, "[The florist], [who is learning Dutch], [sold the van]," and Tom replied, "No, she did not."'
text: '{{name1}} said, "{{subj}}, {{relative}}, {{vp2}}," and {{name2}} replied, "No, {{prn}} {{verb2}} not."'
regions: {relative: 'who {{vp1}}'}
conditions: ~
score: ~
probe:
  classes: {main: [subj, vp2], embedded: relative}
  hidden_units: 50
  test_share: 0.3
metrics:
  accuracy:
    description: >-
      Share of held-out tokens that the classifier puts in the right clause, from the model's last-layer state.
    compute: probe_accuracy
    headline: true
  position_baseline:
    description: >-
      The same share for a classifier that sees only each token's place in the text. It differs between models, since
      they split the text into different tokens.
    compute: position_accuracy
