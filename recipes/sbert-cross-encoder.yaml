# The cell of minilm-ablation.yaml with the lowest validation loss, on three times the pairs and longer contexts.
recipe: bert-fp
base: sentence-transformers/all-MiniLM-L6-v2
pooling: mean
separator: false
steps: 1500
batch_size: 32
learning_rate: 1e-4
head_learning_rate: 1e-3
context_tokens: 48
crossed_pairs: true
dropout: false  # the model sees each pair only once
validate_every: 500
validation_size: 1000
