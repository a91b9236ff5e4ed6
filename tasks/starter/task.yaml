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

# Each turn is written after its speaker's label, so that the model knows that this is a dialogue.
speakers: [A, B]
# How much likelier the question makes the answer. Higher means more expected.
score: fit

metrics:
  interaction:
    holds: when.time - when.place > where.time - where.place
    chance: 0.5
    headline: true
  time_fits_when: {holds: when.time > where.time, chance: 0.5}
  place_fits_where: {holds: where.place > when.place, chance: 0.5}
