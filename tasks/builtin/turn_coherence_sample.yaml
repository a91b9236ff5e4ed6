extends: turn_coherence
version: 1
description: >-
  People rated seven candidates for the next turn of a telephone conversation. Does the model order them as they do?
  This is a seeded sample of turn_coherence's contexts, each cut to its last two turns.
sample: {items: 200, seed: 0}
context_turns: 2
