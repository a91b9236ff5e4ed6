version: 1
description: >-
  "Some" often suggests "not all", but how strongly depends on the sentence. Ten people rated that for each of 1,170
  spoken sentences. Does the model find "but not all" a natural addition where they hear it?
example: we sold some[, but not all,] of the puppies last week
citation: Degen (2015) and her raters; files from Hu, Levy, Degen & Schuster (2023), TACL.
licence: None stated; Switchboard keeps its own terms.
corpus: Switchboard
data: scalar
# Where a sentence has "some" twice, the data does not say which one was rated.
where: {occurrences: 1}
item: id
text: '{{opening}} some{{insertion}} {{after | optional}}'
regions: {strong_word: all}
conditions:
  opening: {whole: '{{before | optional}}', cut: ''}
  insertion: {not_all: ', but not {{strong_word}}{{comma | optional}}', plain: ''}
ratings: {columns: ratings, scale: [1, 7]}
start_token: auto
score: {causal: sentence_total, masked: {slot: strong_word, optional: true}}
metrics:
  alignment:
    description: >-
      Rank correlation between how strongly people hear "not all", and how natural the model finds "but not all" after
      "some". A masked model is given "but not", and only its probability of "all" counts.
    contrast: whole.not_all - whole.plain
    chance: 0
    human: ceiling
    blind: alignment_blind
    headline: true
  alignment_blind:
    description: The same correlation with the words before "some" removed.
    contrast: cut.not_all - cut.plain
    chance: 0
  ceiling:
    description: >-
      The noise ceiling: how well a model that knew every true rating would correlate with these raters. It is the
      square root of their split-half reliability.
    compute: ceiling
