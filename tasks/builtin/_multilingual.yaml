description: Agreement with people in Japanese, German, Spanish, Italian and Chinese. It is not ranked.
tasks:
  - dialogue_breakdown_ja
  - question_expectedness_de
  - implicit_causality_es
  - implicit_causality_it
  - implicit_causality_zh
