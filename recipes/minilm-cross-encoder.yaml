# BERT-FP on a six-layer encoder that was trained to rank passages, within a budget for two CPU cores.
recipe: bert-fp
base: cross-encoder/ms-marco-MiniLM-L6-v2  # the lower validation loss in a pilot without crossed pairs
steps: 2000
batch_size: 32
learning_rate: 1e-4
head_learning_rate: 1e-3
context_tokens: 48
precision: bfloat16  # float32 is faster on a CPU without bfloat16 instructions
validate_every: 500
validation_size: 1000
