version: 2
description: >-
  People read 205 sentences while their eyes, key presses or brain responses were recorded. Does the model's surprisal
  predict those, beyond what a word's length, frequency and position explain?
example: She poured the [soup] into two bowls.
citation: de Varda, Marelli & Amenta (2023). Word frequencies from wordfreq (Speer 2022).
licence: None stated.
data: devarda2023
item: sentence
words: {word: word, order: position}
start_token: auto
metrics:
  loglik_gain:
    description: >-
      The log-likelihood of held-out sentences' first-pass reading times, in nats a word, that is gained from the
      surprisal of the word and of the one before it.
    regression: {outcome: first_pass, language: en}
    chance: 0
    headline: true
  loglik_gain_self_paced:
    description: The same for self-paced reading times.
    regression: {outcome: self_paced, language: en}
    chance: 0
  loglik_gain_n400:
    description: The same for the N400, a brain response to unexpected words.
    regression: {outcome: n400, language: en}
    chance: 0
