extends: turn_plausibility
version: 2
description: >-
  People rated how plausible 100 responses are as the next turn of a written dialogue. Does the model find the same
  responses expected? The pairs come from ten contexts, so the interval is wide.
example: |-
  A: Is this seat taken?
  B: [No, go ahead. / It closes at six.]
citation: Ratings by the participants of Wallbridge, Lai & Bell (2022), Interspeech, on dialogues from DailyDialog.
licence: Ratings MIT; DailyDialog keeps its own terms.
corpus: DailyDialog
data: wallbridge2022/dailydialog
