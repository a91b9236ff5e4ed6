extends: target_preference
version: 2
description: >-
  The target_preference task on model-written items, with each pair of verb phrases in both orders.
citation: Model-written items, after the design of Kim, Yu & Ettinger (2022), COLING.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/items
cluster: pair
