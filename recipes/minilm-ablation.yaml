# Table 3's grid, within a budget for two CPU cores.
recipe: ablation
encoders: sbert
steps: 100
batch_size: 32
learning_rate: 1e-4
head_learning_rate: 1e-3
context_tokens: 32
precision: bfloat16  # float32 is faster on a CPU without bfloat16 instructions
validate_every: 100
validation_size: 128
