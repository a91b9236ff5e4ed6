description: Does a verb agree with its subject? The sentences are model-written.
data: {source: agreement.csv, separator: ';'}
item: item
cluster: frame
text: 'The {{noun}} {{modifier | optional}} {{verb}} late.'
conditions:
  noun: {singular: '{{one}}', plural: '{{many}}'}
  verb: [is, are]
score: {causal: sentence_total, masked: {slot: verb}}
metrics:
  agrees: {holds: singular.is > singular.are and plural.are > plural.is, by: frame, chance: 1/4, headline: true}
  margin: {mean: plural.are - plural.is, chance: 0, human: above chance}
