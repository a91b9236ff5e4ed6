extends: conjunction_recency
version: 1
description: >-
  A control. When both verb phrases are main points, does the model simply prefer to reject the more recent one? A score
  of 0.5 is unbiased. The items are model-written, with each pair of verb phrases in both orders.
citation: Model-written items, after the design of Kim, Yu & Ettinger (2022), COLING.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/items
cluster: pair
