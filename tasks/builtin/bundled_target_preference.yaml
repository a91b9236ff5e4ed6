extends: target_preference
version: 2
description: >-
  After "No", does the model prefer the auxiliary that rejects the main point to the one that rejects a side remark? The
  items are model-written, with each pair of verb phrases in both orders.
citation: Model-written items, after the design of Kim, Yu & Ettinger (2022), COLING.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/items
cluster: pair
