extends: _asked.yaml
version: 1
description: >-
  People rated how plausible 100 responses are as the next turn of a telephone conversation. Asked the same, does the
  model rate them as they did? The pairs come from ten contexts, so the interval is wide.
example: |-
  A: we finally got the roof fixed
  B: oh good was it expensive
  How plausible is B's last line? [Very implausible / ... / Very plausible]
citation: Ratings by the participants of Wallbridge, Lai & Bell (2022), Interspeech.
licence: Ratings MIT; Switchboard keeps its own terms.
corpus: Switchboard
same_items_as: turn_plausibility
data: wallbridge2022/switchboard
item: context_id
conditions:
  candidate: '{{id}}'
prompt: |
  Read this part of a conversation. Answer the question with the number of one option.

  {{context | turns}}
  B: {{response}}

  How plausible is B's last line as the next turn of the conversation?
  {{options}}
  Answer:
options: {1: Very implausible, 2: Implausible, 3: Unsure, 4: Plausible, 5: Very plausible}
# Rotating would break the scale apart. Reversing cancels a liking for a label just as well in a mean rating.
option_orders: reversed
ratings: {columns: ratings, aggregate: median, scale: [1, 5]}
