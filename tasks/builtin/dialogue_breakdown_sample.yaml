extends: dialogue_breakdown
version: 2
description: >-
  Thirty people judged whether each turn of a chatbot broke the conversation down.
  Does the model expect the turns that they found fine? This is a fixed sample of 200 turns.
sample: {items: 200, seed: 0}
