"""A run on disk: its format, its files and its export."""
