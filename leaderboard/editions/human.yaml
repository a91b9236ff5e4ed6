format_version: 1
name: human
order: 1
title: Agreement with people
about: >-
  People judged every item of these tasks. The score says how closely a model orders the items as they did: 0 is no
  relation, and 1 is the same order. Three families of tasks count equally.
families:
  next_turn: Does the model expect the replies that people rated as fitting the conversation?
  indirect_answers: Does it hear a yes or a no where people do, in an answer that says neither?
  implied_meaning: Does it draw the inferences that people draw from "some", and from a verb before "because"?
tasks:
  turn_plausibility:
    version: 1
    scoring_hash: 39682c5cb9469e3977d6b91787f087c676b8a98345dcc7242553b1a0fba7781a
    headline: alignment
    headline_hash: 41d71dcee9658827da798c7801b8f85557df146d7b7217b99822499aa03852a1
    weight: 0.125
    family: next_turn
  turn_plausibility_dailydialog:
    version: 1
    scoring_hash: 34ca02d4d5ca6a1745bcb99bd411ad1f554e350d84fe3eff17f7b47f2dbfc8e6
    headline: alignment
    headline_hash: e727f8c666e4e83d00071615a7975a3cb5f2da1ae98dfbf8786ab17fea1bd0c6
    weight: 0.125
    family: next_turn
  response_quality:
    version: 1
    scoring_hash: 3228d4f4d21168cb3f6d1d5bbec7a2b1310608977aba81122b4c9c3a6244c8f3
    headline: alignment
    headline_hash: db049a8c00f05b23adc9118df1969a3de72ed8b0412f1f1622febcea3ca2d9e2
    weight: 0.375
    family: next_turn
  turn_coherence_sample:
    version: 1
    scoring_hash: af83c6691b968bf782c8f7a528938261e005a4df3dfdcc0517154eb3d1a6bd0b
    headline: alignment
    headline_hash: f917dce6d0782c0848a72f90be1cda54ae609434e1ba8a5b8127d0e05f966711
    weight: 0.375
    family: next_turn
  indirect_answers_iqap:
    version: 1
    scoring_hash: 5afd5abbde584396701727da93dc5b01b1e24034d106c3f43d8637f6b82fdc97
    headline: alignment
    headline_hash: b6a998aaa5d6c7a5f00ed8c6e2ca0f51658ccf1c72c38b71d0d13b51de8763fb
    weight: 0.3333333333333333
    family: indirect_answers
  indirect_answers_circa:
    version: 1
    scoring_hash: 040b870a4d9de55d97b8a3b5f6a0ebe852f7c48bf647ed4b2d1f18e72caed946
    headline: alignment
    headline_hash: c256f05ab0ec7244aefeea9822f3e3b4995455900182bb0367f3f0838da6de9f
    weight: 0.3333333333333333
    family: indirect_answers
  indirect_answers_ruis:
    version: 1
    scoring_hash: d5bc70fbdb1b390657bee4bcf8123f9c8c62ca84b672042736332b367401de50
    headline: alignment
    headline_hash: 269a472c065ba1cbe1515479fd52b9a6e4e7e489a0ad40ca73ea2f991238b921
    weight: 0.3333333333333333
    family: indirect_answers
  scalar_implicature:
    version: 1
    scoring_hash: 02983ceeea9b7b75249da35106d0a7e12fed9a0e74e798dde3e017c6303f32bb
    headline: alignment
    headline_hash: 2a023368ca3beb5a8e975a34e74bcd2cc2332b9c71681e96b5945fddc109b614
    weight: 0.5
    family: implied_meaning
  implicit_causality:
    version: 1
    scoring_hash: c41a666bbd9b5b7d97cc0adc0ffef8a2be56bdb08b739fb355cefccd7e1267b2
    headline: alignment
    headline_hash: 01713bff079eac92c82270e08d41b757833eda056c627e89391968c93bbfcf81
    weight: 0.5
    family: implied_meaning
