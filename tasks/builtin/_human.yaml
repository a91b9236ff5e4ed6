description: English tasks on which people judged each item. Every headline is the model's agreement with them.
tasks:
  - next_turn_switchboard
  - next_turn_dailydialog
  - next_turn_grade
  - next_turn_coherence
  - next_turn_zhao
  - next_turn_usr
  - indirect_answers_iqap
  - indirect_answers_circa
  - indirect_answers_ruis
  - scalar_implicature
  - implicit_causality
families:
  # Each counts by its number of contexts.
  next_turn:
    next_turn_switchboard: 10
    next_turn_dailydialog: 10
    next_turn_grade: 554
    next_turn_coherence: 40
    next_turn_zhao: 60
    next_turn_usr: 60
  indirect_answers: [indirect_answers_iqap, indirect_answers_circa, indirect_answers_ruis]
  implied_meaning: [scalar_implicature, implicit_causality]
