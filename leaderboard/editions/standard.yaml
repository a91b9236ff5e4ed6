format_version: 1
name: standard
tasks:
  turn_plausibility:
    version: 1
    scoring_hash: 39682c5cb9469e3977d6b91787f087c676b8a98345dcc7242553b1a0fba7781a
    headline: alignment
    weight: 1
  response_selection:
    version: 1
    scoring_hash: e6d8d3a83451d59aa133486f1418b7e89db528434ed0488aa59db78144c18f72
    headline: r10_at_1
    weight: 1
  header_preference:
    version: 1
    scoring_hash: e1037bfdd18135412c17478cf78e1eb80ffa53fa6e1a960df1e2ede33ff79746
    headline: contrast
    weight: 1
  target_preference:
    version: 1
    scoring_hash: b7743ee82d20ec099a0ef29460ebd8532099859adec399f238541c03b51feac1
    headline: at_issue_no
    weight: 1
  conjunction_recency:
    version: 1
    scoring_hash: ba0a46a013dc574f55c24f183a0d43e63f8e30f9c08b221ddc2cf22ca7b5c5d2
    headline: recent_no
    weight: 0
  ellipsis:
    version: 1
    scoring_hash: 9ca3fd11bf2f665feedeb7ada2747f76de360dcc8050d75f654ba1c68b282626
    headline: top2_no
    weight: 1
