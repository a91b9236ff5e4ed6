# BERT-FP on bert-base-uncased, within a budget for one CPU core.
recipe: bert-fp
post_training_steps: 150
steps: 500
batch_size: 16
learning_rate: 4e-5
head_learning_rate: 1e-3
context_tokens: 48
crossed_pairs: true
dropout: false  # the model sees each pair only once
validate_every: 500
validation_size: 1000
