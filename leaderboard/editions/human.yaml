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
ranked_apart:
  masked: >-
    A masked model sees the words after the one that it scores, and two of the three families score it in another way. So
    its figures are not those of a left-to-right model, and it has a ranking of its own.
tasks:
  next_turn_switchboard:
    version: 1
    scoring_hash: 50729106fbd124211f5fcfb1f0b649ec7a5f4097e26bc11f29165ed65daddfc5
    headline: alignment
    headline_hash: c7bc0d882e911e1242753bba562e8bb0929e07f60d28e3802ed536ab23491b60
    weight: 0.013623978201634877
    family: next_turn
  next_turn_dailydialog:
    version: 1
    scoring_hash: b975b3488eb437d2ce6a3500cb5fea1533c9b96b97eece84d42c368af83274c7
    headline: alignment
    headline_hash: 6399e6e5430e9594de99dccb333ce83db39dc9867901ce21c6b0a9dfde48a594
    weight: 0.013623978201634877
    family: next_turn
  next_turn_grade:
    version: 1
    scoring_hash: c0dc424f98a1b572fb48471a75f81c3b3eb8f555eb28dc375b413824c19c332e
    headline: alignment
    headline_hash: 21df3b60bb7f6783b3f8372125934d99e6882568d4c15f6f6b7a7e6d222e41d7
    weight: 0.7547683923705722
    family: next_turn
  next_turn_coherence:
    version: 1
    scoring_hash: 4b5dd9dd4d0b0397efe856c21cea88c5d227258a9a59a3e0e45ca671c2e42984
    headline: alignment
    headline_hash: 24b82a04fda5c7fae2d521090591715eefd4b2dd416c8d44779792213b139d57
    weight: 0.05449591280653951
    family: next_turn
  next_turn_zhao:
    version: 1
    scoring_hash: f4906eb5a3ca66a0722e1f01f6c0042f8e368c684eeac718a65d8dd032c9c2ca
    headline: alignment
    headline_hash: 547fd731c814f7e3b1898db2ee951499fa71a0908e51f0eb0002a8fea990a1f2
    weight: 0.08174386920980926
    family: next_turn
  next_turn_usr:
    version: 1
    scoring_hash: 4d617dd41d148dbf83b728436871be1453d426d4dd11bb6f6c9551b81d59f1de
    headline: alignment
    headline_hash: 556bbea54d9d683a67361c3ebef1cff7fe3636c7e93f0f81ed3ba0b53b911b6c
    weight: 0.08174386920980926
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
