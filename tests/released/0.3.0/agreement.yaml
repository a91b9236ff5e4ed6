description: Does the verb agree with the head of its subject?
data: heads.csv
text: '{{head}} {{verb}} missing.'
conditions: {verb: [is, are]}
score: {slot: verb}
metrics:
  accuracy: {holds: is > are, chance: 0.5}
  bits: {mean: (is - are) / log(2), chance: 0}
  share: {mean: exp(is) / (exp(is) + exp(are))}
