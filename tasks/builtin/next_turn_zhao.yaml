extends: _next_turn.yaml
description: >-
  People rated replies by chatbots and by people, in everyday dialogues and in chats. Does the model find the better-rated
  replies more fitting? This is a fixed sample of 60 of the 249 rated contexts.
example: |-
  A: can i pay by card ?
  B: [of course , just tap it here . / i like green .]
citation: Zhao, Lala & Kawahara (2020), ACL, and their raters. Files from Zhang et al. (2024), AAAI.
licence: Repository GPL-3; DailyDialog and PersonaChat keep their own terms.
corpus: [DailyDialog, PersonaChat]
data: zhang2024
where: {dataset: [dailydialog-zhao, persona-zhao]}
sample: {items: 60, seed: 0}
ratings: {columns: mean_rating, scale: [1, 5]}
metrics:
  alignment:
    description: >-
      Rank correlation between people's mean rating of a reply and how much likelier the context makes it for the model.
    compute: spearman
    chance: 0
    human_source: Only mean ratings were published, so there is no noise ceiling.
    blind: alignment_blind
    headline: true
  ceiling: ~
