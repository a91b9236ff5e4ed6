"""From a checkpoint to a model and its tokenizer."""
