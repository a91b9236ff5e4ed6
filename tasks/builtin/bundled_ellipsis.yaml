extends: ellipsis
version: 1
description: >-
  Only two of six auxiliaries can stand for a verb phrase that was actually said. Are those the two that the model ranks
  highest? The items are model-written, with each pair of verb phrases in both orders.
citation: Model-written items, after the design of Kim, Yu & Ettinger (2022), COLING.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/items
cluster: pair
