"""The kinds of metric. CONTRIBUTING.md shows how to add one."""
