# Table 3's grid, within a budget for two CPU cores.
recipe: ablation
encoders: sbert
next_turn: true
steps: 500
batch_size: 32
learning_rate: 1e-4
head_learning_rate: 1e-3
context_tokens: 32
crossed_pairs: true  # without them, most unfrozen cross-encoders stay at chance
dropout: false  # an unfrozen model sees each pair only once
validate_every: 500
validation_size: 640
