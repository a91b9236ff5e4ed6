# The board's TurnGPT, within a budget for two CPU cores.
recipe: turngpt
base: distilbert/distilgpt2
steps: 80
batch_size: 6
window_tokens: 128
learning_rate: 2e-4
validate_every: 40
validation_size: 24
