"""A task file's text and its keys. Nothing here reads data."""
