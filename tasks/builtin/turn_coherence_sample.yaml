extends: turn_coherence
version: 2
description: >-
  People rated seven candidates for the next turn of a telephone conversation. Does the model order them as they do?
  This is a fixed sample of 200 of the 1,000 rated contexts, each cut to its last two turns.
sample: {items: 200, seed: 0}
context_turns: 2
