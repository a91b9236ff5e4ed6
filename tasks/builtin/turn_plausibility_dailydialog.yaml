extends: turn_plausibility
version: 1
description: The turn_plausibility task on 100 rated pairs from written dialogues, again from ten contexts.
example: |-
  A: Is this seat taken?
  B: [No, go ahead. / It closes at six.]
citation: Ratings by the participants of Wallbridge, Lai & Bell (2022), Interspeech, on dialogues from DailyDialog.
licence: Ratings MIT; DailyDialog keeps its own terms.
corpus: DailyDialog
data: wallbridge2022/dailydialog
