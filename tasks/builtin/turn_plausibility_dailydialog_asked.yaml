extends: turn_plausibility_asked
version: 1
description: >-
  People rated how plausible 100 responses are as the next turn of a written dialogue. Asked the same, does the model
  rate them as they did? The pairs come from ten contexts, so the interval is wide.
example: |-
  A: Is this seat taken?
  B: No, go ahead.
  How plausible is B's last line? [Very implausible / ... / Very plausible]
citation: Ratings by the participants of Wallbridge, Lai & Bell (2022), Interspeech, on dialogues from DailyDialog.
licence: Ratings MIT; DailyDialog keeps its own terms.
corpus: DailyDialog
same_items_as: turn_plausibility_dailydialog
data: wallbridge2022/dailydialog
