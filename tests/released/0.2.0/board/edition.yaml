format_version: 1
name: study
tasks:
  causes:
    file: ../causes.yaml
    version: 1
    scoring_hash: f45706d141e5e6bd3c6279cd32666717fa0927774b3df902174058f74ce5ff1e
    headline: alignment
    headline_hash: fec33eb3cde880469dd1ac464355c7c21951b655e30e2afce2669130a3d85d8a
    weight: 0.5
    family: sentences
  cleft:
    file: ../cleft.json
    version: 1
    scoring_hash: b61f1a9856248a3b53cc64ee0a57b6c4d812d6c7c5f484506dbade0beb73a532
    headline: accuracy
    headline_hash: 910d730600e49f28e0676d7314a646a8f837aee7b51d91c6f30d282795ed4ef2
    weight: 0
  commas:
    file: ../commas.yaml
    version: 1
    scoring_hash: 4a38f31d2c6b64f7bfc720981d916142afa04ed6aa0fc1ec52dabab8943b54a0
    headline: at_the_verb
    headline_hash: 2647d43ea37ed699fdea5d7eddbb42a6c7405429cbc0bc625bde8741585f46ce
    weight: 0.5
    family: sentences
  hints:
    file: ../hints.yaml
    version: 1
    scoring_hash: cc0fecb847ff62f07ca620fb7cbf17f446e496e81a8d74e4887f5f5d03e83bc6
    headline: accuracy
    headline_hash: 46031b7109ccc72557857542520adc3305ddbb1bb5c18a1307fd4a96ca9c6ed6
    weight: 0.3333333333333333
    family: dialogue
  hints_read:
    file: ../hints_read.yaml
    version: 1
    scoring_hash: eca67ed5c7bb54ca481b9c53cabad0afedfc66c8db4b2065bdceefab2aa6dc84
    headline: accuracy
    headline_hash: 82ef3572a6fd20d0f6623a84008114dad0c796221bfb366dc852fd8e5a866265
    weight: 0
  paired:
    file: ../paired.yaml
    version: 1
    scoring_hash: d7fe5f777ae1bf772763b8fd66459c604c8c3099508633df966664c011b64c9f
    headline: alignment
    headline_hash: 3f35babed0bba2dfd4be88c79e2b27c5b375160784cf422571c9a20988a887d3
    weight: 0
  probe:
    file: ../probe.yaml
    version: 1
    scoring_hash: ee5327ca15423d04019f05904f133772aefb08814ad06859adb7bfac0b4b873a
    headline: accuracy
    headline_hash: 9c14427a4195c55356d20d7a20999c86f16efdab2059ebd494ea97ff00b647d1
    weight: 0
  reading:
    file: ../reading.yaml
    version: 1
    scoring_hash: 661286a0eea8eb35130602594d07ef63780b422cd28d5d8f90641e12ca26e40b
    headline: loglik_gain
    headline_hash: 9cd3442836cfd46c0fbd05c635871dae9e4f3b1134e6ec93525f814ceb727f0a
    weight: 0
  replies:
    file: ../replies.yaml
    version: 1
    scoring_hash: df748ff4ae257b76ea30375b6bdb840f4ad77ec06d9dcf633e8a95a183893f8d
    headline: alignment
    headline_hash: bfa59e163b93348b8c7185573da514dbf844ccc8a393f534d9baab920d9c93d0
    weight: 0.6666666666666666
    family: dialogue
  next_line:
    file: ../selection.yaml
    version: 2
    scoring_hash: b47cb8cd9e77b98d03f5f9736b64998ecb4a3de291061230a6b5e44f53ed425f
    headline: best
    headline_hash: 29c3b8cbd1a1ecb1ac5160d5aa307f1711d962bcb14911f71fc30156c71d6280
    weight: 0
