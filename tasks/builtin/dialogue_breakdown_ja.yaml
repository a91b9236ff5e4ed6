extends: dialogue_breakdown
version: 2
description: >-
  Thirty people judged whether each turn of a Japanese chatbot broke the conversation down.
  Does the model expect the turns that they found fine?
example: |-
  A: 猫を二匹飼っています。
  B: [名前は何ですか？ / 火曜日は電車が遅れました。]
data: dbdc3/ja
