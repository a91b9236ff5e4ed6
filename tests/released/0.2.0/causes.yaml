description: Does the verb decide whose pronoun follows?
data: verbs
item: verb
text: '{{first}} {{verb}} Sue because {{pronoun}} was there.'
conditions:
  first: [Tom, The boy]
  pronoun: [he, she]
ratings: {counts: {chose_subject: 1, chose_object: 0}}
score: {slot: pronoun}
metrics:
  alignment: {contrast: he - she, average_over: first, chance: 0}
