# TurnGPT on gpt2: the settings of distilgpt2-turngpt.yaml, with more steps.
recipe: turngpt
steps: 720
batch_size: 6
window_tokens: 128
learning_rate: 2e-4
dropout: false  # the model sees each window only once
validate_every: 120
validation_size: 36
