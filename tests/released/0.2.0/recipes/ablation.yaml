recipe: ablation
encoders: sbert
sbert: sentence-transformers/all-MiniLM-L12-v2
bert: google-bert/bert-base-cased
cells: frozen
next_turn: true
