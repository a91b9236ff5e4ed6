"""From a definition and a table to the texts that are scored."""
