description: Does surprisal predict how long a word is read?
data: reading.csv
item: story
words: {word: word, order: zone}
metrics:
  loglik_gain:
    regression: {outcome: rt, language: en, spillover: 0}
    chance: 0
