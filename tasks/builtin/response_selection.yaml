version: 1
description: >-
  After three turns of a telephone conversation, can the model pick the turn that really came next out of ten?
example: |-
  A: do you have a garden
  B: just a few pots
  A: what do you grow
  B: [mostly tomatoes / no i voted by mail / ...]
citation: >-
  Wallbridge, Bell & Lai (2023). Do dialogue representations align with perception? An empirical study. EACL.
  Switchboard by Godfrey et al. (1992), from the Switchboard Dialog Act Corpus as prepared by Nathan Duran.
licence: Repository GPL-3; Switchboard keeps its own terms.
corpus: Switchboard
data: swda/test
dialogues: {context_turns: 3, response_words: [1, 30], spoken: true}
item: id
cluster: conversation
sample: {items: 500, seed: 0}
context: '{{context}}'
response: '{{response}}'
negatives: {sample: 9, seed: 0}
score: relative_total
metrics:
  r10_at_1:
    description: >-
      Share of contexts in which the model puts the real next turn first among ten. A pair scorer can beat chance
      without the context, by favouring common replies such as "uh huh", so read it against the blind figure.
    top: 1
    chance: 0.1
    human: 0.7 on other items
    human_basis: measured
    human_source: >-
      Wallbridge, Bell & Lai (2023), Table 2, from the mean ratings of ten other contexts. No person took this task's
      items.
    headline: true
  r10_at_2:
    description: Share of contexts in which the real next turn is among the model's best two of ten.
    top: 2
    chance: 0.2
  r10_at_5:
    description: Share of contexts in which the real next turn is among the model's best five of ten.
    top: 5
    chance: 0.5
  mrr:
    description: >-
      One divided by the place that the model gives the real next turn, averaged over the contexts (mean reciprocal
      rank).
    compute: mrr
    chance: 7381/25200
  f1:
    description: >-
      How well one cut-off on the model's score parts the real turns from the others (F1, at the best cut-off).
    compute: f1
  r10_at_1_total:
    description: Share of contexts in which the real next turn has the lowest total surprisal among ten.
    top: 1
    measure: total
    chance: 0.1
  r10_at_1_mean:
    description: Share of contexts in which the real next turn has the lowest mean surprisal per token among ten.
    top: 1
    measure: mean
    chance: 0.1
  r10_at_1_relative:
    description: >-
      Share of contexts in which the real next turn has its mean surprisal lowered most by the context among ten.
    top: 1
    measure: relative
    chance: 0.1
  r10_at_1_max:
    description: Share of contexts in which the real next turn has the lowest peak of surprisal among ten.
    top: 1
    measure: max
    chance: 0.1
  r10_at_1_var:
    description: >-
      Share of contexts in which the real next turn has the smallest jumps in surprisal from token to token among ten.
    top: 1
    measure: var
    chance: 0.1
  length_baseline:
    description: Share of contexts in which the real next turn is the shortest among ten.
    top: 1
    measure: length
    chance: 0.1
