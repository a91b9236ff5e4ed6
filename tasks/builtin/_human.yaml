description: English tasks on which people judged each item. Every headline is the model's agreement with them.
tasks:
  - turn_plausibility
  - turn_plausibility_dailydialog
  - response_quality
  - turn_coherence_sample
  - indirect_answers_iqap
  - indirect_answers_circa
  - indirect_answers_ruis
  - scalar_implicature
  - implicit_causality
families:
  # The plausibility tasks have ten contexts each, and the others hundreds.
  next_turn: {turn_plausibility: 1, turn_plausibility_dailydialog: 1, response_quality: 3, turn_coherence_sample: 3}
  indirect_answers: [indirect_answers_iqap, indirect_answers_circa, indirect_answers_ruis]
  implied_meaning: [scalar_implicature, implicit_causality]
