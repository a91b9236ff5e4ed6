# Every key is explained in docs/task-reference.md. Rejoinder's example items are model-written: replace them.
description: Is each answer more expected after the question that it fits?
data: stimuli.csv
item: item

# {{name}} stands for a column of the sheet, or for a factor below.
context: '{{question}}'
response: '{{answer}}'

# Factors are crossed, so each row gives four stimuli: when.time, when.place, where.time and where.place.
conditions:
  question:
    when: 'When {{event}}?'
    where: 'Where {{event}}?'
  answer:
    time: '{{time}}'
    place: '{{place}}'

# The response's total surprisal, negated, so that higher means more expected.
score: total
# A causal model reads its own start-of-text token first.
start_token: auto

metrics:
  interaction:
    holds: when.time - when.place > where.time - where.place
    chance: 0.5
    headline: true
  time_fits_when: {holds: when.time > where.time, chance: 0.5}
  place_fits_where: {holds: where.place > when.place, chance: 0.5}
