version: 1
description: >-
  After "admired ... because" people go on about the object, and after "amazed ... because" about the subject.
  Over 246 verbs, does the model's choice of pronoun follow that bias?
example: The man sketched the woman because [he / she] was there.
citation: Davis & van Schijndel (2021), ACL; norms by Ferstl et al. (2011) and their participants.
licence: None stated.
corpus: Davis & van Schijndel 2021
data: implicit_causality/en
item: verb
text: '{{clause}} {{pronoun}} {{ending}}'
conditions:
  subject: '{{subject}}'
  clause: {own: '{{opening}}', other: '{{opening | from_another_item}}'}
  pronoun: {subject: '{{subject_pronoun}}', object: '{{object_pronoun}}'}
ratings: bias
start_token: auto
score: {slot: pronoun}
metrics:
  alignment:
    description: >-
      Rank correlation between people's bias for each verb and how much the model prefers the subject's pronoun to the
      object's, averaged over a man and a woman as the subject.
    contrast: own.subject - own.object
    average_over: subject
    chance: 0
    human_source: >-
      The data has one bias for each verb and no single answers, so the raters' agreement cannot be computed.
    blind: alignment_blind
    headline: true
  alignment_blind:
    description: The same correlation with another item's verb in the clause.
    contrast: other.subject - other.object
    average_over: subject
    chance: 0
