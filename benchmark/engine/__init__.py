"""What a run is made of: the chosen tasks, the cached model and the table of scores."""
