"""Train the dialogue models of Wallbridge et al. (2023)."""
