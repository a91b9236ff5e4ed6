extends: _next_turn.yaml
description: >-
  People rated 300 replies in chats. Does the model find the better-rated replies more fitting? The raters also saw the
  speaker's persona, which the model does not, and they favoured long replies.
example: |-
  A: what do you do on weekends ?
  B: [i mostly go hiking with my dog . / yes it is .]
citation: USR, by Mehri & Eskenazi (2020), ACL, and their raters. Files from Zhang et al. (2024), AAAI.
licence: Repository GPL-3; PersonaChat keeps its own terms.
corpus: PersonaChat
data: zhang2024
where: {dataset: persona-usr}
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
