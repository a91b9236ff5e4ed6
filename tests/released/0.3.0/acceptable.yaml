description: Is a sentence that is rated higher more probable than its words alone would be?
data: sentences.csv
tables:
  results: {source: results.csv, format: pcibex}
prepare: |
  SELECT data.*, participant, value AS rating
  FROM data JOIN results USING (id)
  WHERE label = 'trial' AND number(reading_time) BETWEEN 200 AND 3000
item: id
text: '{{sentence}}'
ratings: {columns: rating, rater: participant}
score: slor
language: en
metrics:
  alignment: {compute: spearman, chance: 0}
