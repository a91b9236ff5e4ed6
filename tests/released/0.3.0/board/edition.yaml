format_version: 1
name: study
title: Our ranking
families: {dialogue: 'Does the model expect the better reply?'}
ranked_apart: {masked: Masked models see later words.}
tasks:
  acceptable:
    file: ../acceptable.yaml
    version: 1
    scoring_hash: 2be2aa67d0d3dfb7f115180e0ac20844e868b09f8fb0fcb028143ca5cf0ae0df
    headline: alignment
    headline_hash: 856dbb696a867fe79d929f466225d8217cc7e762f590394dcd080a0c55abbe37
    weight: 0.5
    family: sentences
  agreement:
    file: ../agreement.yaml
    version: 1
    scoring_hash: 6e3f24515a8e368419fbc5faaa1c386d8737bcb80504a83843d2e04ab5c1a050
    headline: accuracy
    headline_hash: 0bf1afe1f2289c7e82e58258f2fd44b74f0dfc0f6df41f3f06522911930cc801
    weight: 0.5
    family: sentences
  hints:
    file: ../hints.yaml
    version: 1
    scoring_hash: c7952b96a52df295cfe9cee362fbab0b44214b6b13b5edaca688842bbf72bc2f
    headline: accuracy
    headline_hash: 91e4163363cbac16e228df3c940fdb44f087d3f88231940a08c503679ae1965c
    weight: 0
  labels:
    file: ../labels.yaml
    version: 1
    scoring_hash: 541ea6c48711eaa492ac470a109c4165a4966c15dfb7f914c0ebae2aa37f54b3
    headline: accuracy
    headline_hash: e893910f68b84227a7c5da859532bedd446c6b543e99202fe6a8d9eb7c0fefe6
    weight: 0
  reading:
    file: ../reading.yaml
    version: 1
    scoring_hash: 67f9c92912db8151f7e52d9e6a6b575fd78f135bb8fa85e377ee22cbf350e3d3
    headline: loglik_gain
    headline_hash: b3b59c96c732145f221d51d2538c75a468d6296706071a1fe478455468d0126a
    weight: 0
  replies:
    file: ../replies.yaml
    version: 1
    scoring_hash: 36ff76c42b96aa99fc0efe15378731a308d0ca7284f604b2cfbf503def15fb1a
    headline: accuracy
    headline_hash: ba9175ac701b5d0b8fbc45ae9425d3666b38a49ff53b9464bb64cb8bc9a44ccb
    weight: 0.3333333333333333
    family: dialogue
  survey:
    file: ../survey.yaml
    version: 1
    scoring_hash: f5c531f65ac89fbf6905174c05498a4df9bf8769a4d7acbe2efee9a5ab05a78a
    headline: alignment
    headline_hash: f63fb9e0a4bc1172397c52a471e835fe10e7e9f7406d933023c1bb97444df675
    weight: 0.6666666666666666
    family: dialogue
