name: next_line
version: 2
description: Is the line that came next the most expected?
example: A question, and three replies.
citation: None.
licence: MIT
corpus: Our calls
ranked: false
data: talk.tsv
dialogues: {conversation: call, speaker: who, text: said, context_turns: 2, response_words: [1, 10], spoken: true}
sample: {items: 5, seed: 1}
context: '{{context}}'
context_turns: 1
response: '{{response}}'
negatives: {sample: 2, seed: 1}
score: relative_total
metrics:
  best: {top: 1, chance: 1/3}
  mrr: {compute: mrr}
  f1: {compute: f1}
  shortest: {top: 1, measure: length}
