description: The three worked examples.
note: The examples' stimuli are model-written, and rating_study's numbers are made-up placeholders.
tasks: [minimal_pairs.yaml, rating_study.yaml, selection.yaml]
