"""Checks of scores against a second source: another library, or the model that an entry names."""
