# Figures as the papers print them. None was computed by Rejoinder, and none is ranked. Cells are text, to keep the digits.
selection_and_agreement: '0.84'  # Wallbridge, Bell & Lai (2023), section 3.3 and Figure 3
tables:
  - title: Correlation with people's plausibility ratings
    source: Wallbridge, Bell & Lai (2023), Table 1
    task: turn_plausibility
    note: >-
      Both models were fine-tuned on Switchboard. A surprisal agrees with people when its correlation is negative;
      the board's score has that sign turned round.
    columns: [Model, Score, Correlation, p]
    rows:
      - [TurnGPT, total surprisal, '-0.302', '0.002']
      - [TurnGPT, mean surprisal, '-0.392', '< 0.001']
      - [TurnGPT, relative surprisal, '-0.395', '< 0.001']
      - [TurnGPT, max surprisal, '-0.463', '< 0.001']
      - [TurnGPT, surprisal variance, '-0.346', '0.001']
      - [BERT-FP, response selection score, '0.637', '< 0.001']
  - title: Picking the true turn among the rated pairs
    source: Wallbridge, Bell & Lai (2023), Table 2
    task: turn_plausibility
    note: >-
      Ten contexts, each with ten responses. R10@1 is the share of contexts in which the true turn comes first, and F1
      says how well one cut-off on the score parts the true turns from the others.
    columns: [Model, Score, F1, R10@1]
    rows:
      - [People, mean rating, '0.783', '0.7']
      - [People, median rating, '0.800', '0.8']
      - [TurnGPT, max surprisal, '0.435', '0.3']
      - [TurnGPT, mean surprisal, '0.538', '0.4']
      - [BERT-FP, response selection score, '0.889', '0.9']
  - title: Response selection, R10@1
    source: Wallbridge, Bell & Lai (2023), Tables 3 and 4
    task: response_selection
    note: >-
      The share of contexts in which the true turn comes first among ten. A cross-encoder reads context and response
      together, and a bi-encoder apart. The columns name the classifier on top; "unfrozen" trains the encoder too.
      Trained and tested on the paper's own split of Switchboard, so the items are not the board's. SBERT with no
      training, by Euclidean distance, gets 0.480.
    columns: [Encoder, Encoding, Linear, 'Linear, unfrozen', Non-linear, 'Non-linear, unfrozen']
    rows:
      - [SBERT, bi-encoder, '0.102', '0.105', '0.455', '0.507']
      - [SBERT, cross-encoder, '0.236', '0.465', '0.307', '0.472']
      - [SBERT, 'cross-encoder with [eos]', '0.216', '0.611', '0.306', '0.612']
      - [BERT, bi-encoder, '0.103', '0.104', '0.212', '0.316']
      - [BERT, 'cross-encoder with [eos]', '0.324', '0.675', '0.346', '0.673']
  - title: Probing for main and embedded clauses
    source: Kim, Yu & Ettinger (2022), the talk's slides
    task: clause_probe
    note: The slides give their other results as plots, so no figures of those are copied here.
    columns: [Model, Accuracy (%)]
    rows:
      - [BERT, '99.9']
      - [RoBERTa, '100']
      - [XLM-RoBERTa, '99.2']
      - [DistilBERT, '99.4']
      - [DistilGPT2, '99.5']
      - [DistilRoBERTa, '100']
