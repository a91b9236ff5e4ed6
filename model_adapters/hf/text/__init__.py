"""From text to token ids, and back to the characters that each token covers."""
