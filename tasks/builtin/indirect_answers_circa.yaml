extends: _indirect_answers.yaml
version: 1
description: >-
  Indirect answers to everyday questions, each judged by five people.
  Does the model expect "Yes" before the answers that they took for a yes?
citation: Circa, by Louis, Roth & Radlinski (2020), EMNLP, and their raters; the test split of Damgaard et al. (2021).
licence: CC BY 4.0, though its link is to BY-SA.
corpus: Circa
data: circa
sample: {items: 800, seed: 0}
ratings:
  columns: judgments
  labels:
    Yes: 2
    Probably yes / sometimes yes: 1
    Yes, subject to some conditions: 1
    In the middle, neither yes nor no: 0
    Probably no: -1
    No: -2
  anchors: {Probably or on some conditions yes: 1}
  missing: [Other, I am not sure how X will interpret Y’s answer]
  fewest: 3
