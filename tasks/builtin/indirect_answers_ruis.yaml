extends: _indirect_answers.yaml
version: 1
description: >-
  Five people said whether each of 600 answers, many of them idioms or lines from films, means yes or no.
  Does the model expect "Yes" before the answers that they took for a yes?
citation: Ruis et al. (2023), NeurIPS, and their raters; items by George & Mamidi.
licence: None stated.
corpus: George & Mamidi's implicatures
data: ruis2023
ratings:
  columns: judgments
  labels: {Yes: 1, No: -1}
