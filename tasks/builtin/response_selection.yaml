version: 1
description: >-
  After three turns of a telephone conversation, can the model pick the turn that really came next out of ten?
  Candidates are ranked by how much the context lowers their total surprisal.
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
  r10_at_1: {top: 1, chance: 0.1, human: 0.7 on other items, headline: true}
  r10_at_2: {top: 2, chance: 0.2}
  r10_at_5: {top: 5, chance: 0.5}
  mrr: {compute: mrr, chance: 7381/25200}
  f1: {compute: f1}
  r10_at_1_total: {top: 1, measure: total, chance: 0.1}
  r10_at_1_mean: {top: 1, measure: mean, chance: 0.1}
  r10_at_1_relative: {top: 1, measure: relative, chance: 0.1}
  r10_at_1_max: {top: 1, measure: max, chance: 0.1}
  r10_at_1_var: {top: 1, measure: var, chance: 0.1}
  length_baseline: {top: 1, measure: length, chance: 0.1}
