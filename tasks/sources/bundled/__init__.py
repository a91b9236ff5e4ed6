"""Model-written data that comes with Rejoinder."""
