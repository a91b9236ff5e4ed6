"""Many models in one go, one after another or on Ray."""
