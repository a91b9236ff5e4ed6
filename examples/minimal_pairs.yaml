description: Is the grammatical sentence of each pair the more probable one?
citation: Model-written sentences, in the file layout of BLiMP (Warstadt et al. 2020).
licence: MIT
data: minimal_pairs.jsonl
text: '{{sentence}}'
conditions:
  sentence:
    good: '{{sentence_good}}'
    bad: '{{sentence_bad}}'
score: sentence_total
metrics:
  accuracy: {holds: good > bad, by: UID, chance: 0.5, headline: true}
  margin: {mean: good - bad, chance: 0}
