extends: _indirect_answers.yaml
version: 1
description: >-
  An answer can mean yes or no without saying so. Thirty people judged each of 215 such answers.
  Does the model expect "Yes" before the answers that they took for a yes?
citation: >-
  de Marneffe, Manning & Potts (2010), ACL; the Indirect Question-Answer Pair corpus by Potts (2011), and its raters.
licence: Repository GPL-2.
corpus: IQAP
data: iqap
ratings:
  counts: {definite_yes: 2, probable_yes: 1, probable_no: -1, definite_no: -2}
