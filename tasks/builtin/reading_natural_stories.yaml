version: 2
description: >-
  People read ten stories of about a thousand words, pressing a key for each word. Do they slow down where the model is
  surprised, beyond what a word's length, frequency and position explain?
example: The miller kept a [heron] in the loft.
citation: Futrell et al. (2021), the Natural Stories corpus. Word frequencies from wordfreq (Speer 2022).
licence: CC BY-NC-SA
corpus: Natural Stories
data: naturalstories
item: story
words: {word: word, order: zone}
start_token: auto
metrics:
  loglik_gain:
    description: >-
      The log-likelihood of a held-out story's mean reading times, in nats a word, that is gained from the surprisal
      of the word and of the two before it.
    regression: {outcome: rt, language: en, spillover: 2}
    chance: 0
    headline: true
