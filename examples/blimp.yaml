# BLiMP is not shipped. Copy the `data` folder of https://github.com/alexwarstadt/blimp here, as `blimp`.
description: BLiMP. Is the acceptable sentence of each pair the more probable one?
citation: Warstadt et al. (2020), TACL.
licence: CC BY
data: blimp
text: '{{sentence}}'
conditions:
  sentence:
    good: '{{sentence_good}}'
    bad: '{{sentence_bad}}'
score: sentence_total
metrics:
  # `linguistics_term` is the phenomenon, and `UID` the paradigm.
  accuracy: {holds: good > bad, by: [linguistics_term, UID], chance: 0.5, headline: true}
