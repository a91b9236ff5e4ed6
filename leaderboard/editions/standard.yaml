format_version: 1
name: standard
order: 2
title: The standard tasks
about: >-
  Can a model pick the turn that really came next (Wallbridge, Bell & Lai 2023), and follow what a "No" rejects (Kim, Yu
  & Ettinger 2022)? Only one of these tasks has people's ratings, so a high score here does not show that a model agrees
  with people. The score is the tasks' mean, each scaled so that chance is 0 and the maximum is 1.
tasks:
  turn_plausibility:
    version: 1
    scoring_hash: 39682c5cb9469e3977d6b91787f087c676b8a98345dcc7242553b1a0fba7781a
    headline: alignment
    headline_hash: 41d71dcee9658827da798c7801b8f85557df146d7b7217b99822499aa03852a1
    weight: 1
  response_selection:
    version: 1
    scoring_hash: e6d8d3a83451d59aa133486f1418b7e89db528434ed0488aa59db78144c18f72
    headline: r10_at_1
    headline_hash: cb29fb14035f122fb98842b64aaebb0a4e0e1b275b2b5b71ae0ac0d7180bda27
    weight: 1
  header_preference:
    version: 1
    scoring_hash: e1037bfdd18135412c17478cf78e1eb80ffa53fa6e1a960df1e2ede33ff79746
    headline: contrast
    headline_hash: 123c75795b8ef94010bf7ec21c71cd8ab2bb6215696f4964972aa0d8a451932c
    weight: 1
  target_preference:
    version: 1
    scoring_hash: b7743ee82d20ec099a0ef29460ebd8532099859adec399f238541c03b51feac1
    headline: at_issue_no
    headline_hash: 394d66acab76c8be86e9f80f179d0d4b85db7a7765f2250e303e489d1ba0ff7e
    weight: 1
  conjunction_recency:
    version: 1
    scoring_hash: ba0a46a013dc574f55c24f183a0d43e63f8e30f9c08b221ddc2cf22ca7b5c5d2
    headline: recent_no
    headline_hash: 7b418a91ff130d663c6f844b9b2882aaa29825ce0eae5f6b29914e539f4a0507
    weight: 0
  ellipsis:
    version: 1
    scoring_hash: 9ca3fd11bf2f665feedeb7ada2747f76de360dcc8050d75f654ba1c68b282626
    headline: top2_no
    headline_hash: 550ed8e941d20564b98079ecc30a2da2eda26ff68218969311d95f0344492635
    weight: 1
