format_version: 1
name: prompted
order: 3
title: Asked outright
about: >-
  The model is given a multiple-choice question, as people were, and its answer is the probability that it gives to each
  option. This needs a model that follows instructions, so small ones may be at chance. The score is the tasks' weighted
  mean, each scaled so that chance is 0 and the maximum is 1.
tasks:
  pragmatics:
    version: 1
    scoring_hash: c24602bb3e4d3432d270511bd72dccd138de75871048b0d9a9999c7ad3837102
    headline: accuracy
    headline_hash: 6086b253ef36ac6f249e9f85ce8e87aa7074533f0734f5cff1f3a60b723db268
    weight: 2.0
  indirect_answers_asked:
    version: 1
    scoring_hash: 0df8b030aa09d69010a310caba15f397356d9303504ec1aeb31f5a995fdb2f1b
    headline: alignment
    headline_hash: 657b960b624fdaa8f57fdd8ccc40f41bd09a823c5d47639354fe1d0713afbcbf
    weight: 2.0
  dialogue_breakdown_asked:
    version: 1
    scoring_hash: 7605a04b1926c8ee3a85feabb3fc90828662d6c0385e058db4f5d264aba57c8c
    headline: alignment
    headline_hash: e0d7c6193015163afe87d187c0819d1b302bfb8987bae9b3a1ba1032ab39b929
    weight: 2.0
  turn_plausibility_asked:
    version: 1
    scoring_hash: 92ed465a15a01125c06b179c40cf4c7740938ec6adbf5527896192a91cf65932
    headline: alignment
    headline_hash: d044ba64075db158813733262c026e510501230dbdef5017be25fe846e9002bb
    weight: 1.0
  turn_plausibility_dailydialog_asked:
    version: 1
    scoring_hash: 680c4ae05c9a9308910e44b56490ed7d3bd44f25169dca0816f6529fc6203e93
    headline: alignment
    headline_hash: 7a5650e8fddcf539f216eaa43aac5fa1631e7eb679a75e3e0111b41e8f91dc22
    weight: 1.0
