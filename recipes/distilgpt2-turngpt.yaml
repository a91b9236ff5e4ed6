# The board's TurnGPT, within a budget for two CPU cores.
recipe: turngpt
base: distilbert/distilgpt2
steps: 160
batch_size: 6
window_tokens: 128
learning_rate: 2e-4
dropout: false  # the model sees each window only once
validate_every: 80
validation_size: 36
