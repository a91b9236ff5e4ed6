"""Bounds on what a task may ask for. They lie well above real use; docs/task-reference.md states them."""

TASK_FILE_BYTES = 1_000_000
YAML_DEPTH = 20
YAML_ALIASES = 100
YAML_VALUES = 20_000
BASE_FILES = 10
DATA_FILE_BYTES = 500_000_000
DATA_CELLS = 50_000_000
"""Rows times columns. A small sparse file could otherwise fill the memory with empty cells."""
QUERY_SECONDS = 20
QUERY_BYTES = 1_500_000_000
PREPARED_CELLS = 10_000_000
PREPARED_BYTES = 200_000_000
STIMULI = 1_000_000
STIMULUS_CHARACTERS = 100_000
TASK_CHARACTERS = 500_000_000
TEMPLATE_DEPTH = 20
FORMULA_CHARACTERS = 2_000
FORMULA_DEPTH = 100
