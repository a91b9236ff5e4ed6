# What the site calls the built-in editions, families and tasks. A lab's own go by their names.
editions:
  human:
    title: Agreement with people
    about: >-
      People judged every item of these tasks. The score says how closely a model orders the items as they did: 0 is no
      relation, and 1 is the same order. Three families of tasks count equally.
  standard:
    title: The standard tasks
    about: >-
      Can a model pick the turn that really came next (Wallbridge, Bell & Lai 2023), and follow what a "No" rejects
      (Kim, Yu & Ettinger 2022)? Only one of these tasks has people's ratings, so a high score here does not show that a
      model agrees with people. The score is the tasks' mean, each scaled so that chance is 0 and the maximum is 1.
  prompted:
    title: Asked outright
    about: >-
      The model is given a multiple-choice question, as people were, and its answer is the probability that it gives to
      each option. This needs a model that follows instructions, so small ones may be at chance. The score is the tasks'
      weighted mean, each scaled so that chance is 0 and the maximum is 1.
families:
  next_turn: Does the model expect the replies that people rated as fitting the conversation?
  indirect_answers: Does it hear a yes or a no where people do, in an answer that says neither?
  implied_meaning: Does it draw the inferences that people draw from "some", and from a verb before "because"?
tasks:
  dialogue_breakdown_asked: Dialogue breakdown (asked)
  dialogue_breakdown_sample: Dialogue breakdown (sample)
  indirect_answers_asked: Indirect answers (asked)
  turn_plausibility_asked: Turn plausibility (asked)
  turn_plausibility_dailydialog_asked: Turn plausibility (DailyDialog, asked)
  dialogue_breakdown_ja: Dialogue breakdown (Japanese)
  implicit_causality_es: Implicit causality (Spanish)
  implicit_causality_it: Implicit causality (Italian)
  implicit_causality_zh: Implicit causality (Chinese)
  indirect_answers_circa: Indirect answers (Circa)
  indirect_answers_iqap: Indirect answers (IQAP)
  indirect_answers_ruis: Indirect answers (Ruis et al.)
  question_expectedness_de: Question expectedness (German)
  turn_coherence_sample: Turn coherence (sample)
  turn_plausibility_dailydialog: Turn plausibility (DailyDialog)
