description: Is a reply that is rated higher a better fit?
corpus: [Our survey, Our calls]
data: wide.csv
tables:
  export: {source: export.csv, format: qualtrics}
prepare: |
  WITH stimuli AS (FROM data UNPIVOT (reply FOR condition IN (related, unrelated))),
    answers AS (FROM export UNPIVOT (rating FOR heading IN (COLUMNS('^q[0-9]'))))
  SELECT stimuli.*, responseid AS participant, rating
  FROM stimuli JOIN answers ON heading = 'q' || item || '_' || condition
item: [item, condition]
cluster: [earlier, question]
context: ['{{earlier}}', '{{question}}']
response: '{{reply}}'
turn_words: 8
speakers: [A, B]
ratings:
  columns: rating
  rater: participant
  scale: [1, 7]
  anchors: {Odd: 1, Natural: 7}
  missing: not a number
score: fit
metrics:
  alignment: {compute: spearman, chance: 0, human: ceiling, blind: alignment_blind}
  alignment_blind: {compute: spearman, measure: wrong_context, chance: 0}
  ceiling: {compute: ceiling}
