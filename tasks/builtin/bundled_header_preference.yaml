extends: header_preference
version: 2
description: >-
  Does the model's preference for "Wait no" over "No" grow when the reply rejects a side remark rather than the main
  point? The items are model-written, with each pair of verb phrases in both orders.
citation: Model-written items, after the design of Kim, Yu & Ettinger (2022), COLING.
licence: MIT
corpus: Rejoinder's bundled data
data: bundled/items
cluster: pair
