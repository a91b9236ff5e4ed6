description: >-
  The model is asked what people were asked. Four more tasks read its probabilities on the same items, for comparison.
tasks:
  - pragmatics
  - indirect_answers_asked
  - dialogue_breakdown_asked
  - turn_plausibility_asked
  - turn_plausibility_dailydialog_asked
  - indirect_answers_iqap
  - dialogue_breakdown_sample
  - turn_plausibility
  - turn_plausibility_dailydialog
# The plausibility tasks have ten contexts each, so together they count as one.
overall:
  pragmatics: 2
  indirect_answers_asked: 2
  dialogue_breakdown_asked: 2
  turn_plausibility_asked: 1
  turn_plausibility_dailydialog_asked: 1
