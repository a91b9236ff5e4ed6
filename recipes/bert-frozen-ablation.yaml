# Table 4's frozen cells, within a budget for one CPU core.
recipe: ablation
encoders: bert
cells: frozen
steps: 250
batch_size: 32
head_learning_rate: 1e-3
context_tokens: 32
validation_size: 640
