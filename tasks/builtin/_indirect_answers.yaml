# What the three sets of indirect answers share. A question may have several answers, so questions are the clusters.
example: '"Are you coming to the party?" "[Yes / No], my train leaves at six."'
item: id
cluster: question
text: '{{opening}} "{{polarity}}, {{answer | uncapitalize}}"'
conditions:
  opening: {asked: '"{{question}}"', unasked: ''}
  polarity: [Yes, No]
start_token: auto
score: {causal: sentence_total, masked: {slot: polarity}}
metrics:
  alignment:
    description: >-
      Rank correlation between how far people take the answer for a yes, and how much the model prefers "Yes" to "No" in
      front of it.
    contrast: asked.yes - asked.no
    chance: 0
    human: ceiling
    blind: alignment_blind
    headline: true
  alignment_blind:
    description: The same correlation with the question removed, which shows what the answer gives away by itself.
    contrast: unasked.yes - unasked.no
    chance: 0
  ceiling:
    description: >-
      The noise ceiling: how well a model that knew every true rating would correlate with these raters. It is the
      square root of their split-half reliability.
    compute: ceiling
