"""Write new files for a user to edit or run: a starter task, or generated items. Nothing is ever overwritten."""

import json
import re
from pathlib import Path

from rejoinder.leaderboard import write_csv
from rejoinder.tasks import (
    STARTER,
    SUITES,
    TaskError,
    atomic,
    builtin_tasks,
    computed_kinds,
    generate_items,
    json_schema,
    spreadsheet_safe,
)

SCHEMA_FILE = "rejoinder.schema.json"


def schema_text() -> str:
    return json.dumps(json_schema(computed_kinds()), indent=1) + "\n"


def new_task(path: Path) -> list[Path]:
    """Write the task file, its sheet and, unless another task has left one there, the schema. Returns those written."""
    name = path.stem if path.suffix.lower() in (".yaml", ".yml", ".csv") else path.name
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise TaskError(f"'{name}' cannot name a task. Use letters, digits, `_` and `-`, as in my_study.")
    if name in (*builtin_tasks(), *SUITES):
        raise TaskError(f"'{name}' is built in. Choose another name, such as my_{name}.")
    definition = (STARTER / "task.yaml").read_text(encoding="utf-8").replace("stimuli.csv", f"{name}.csv")
    files = {
        path.with_name(f"{name}.yaml"): f"# yaml-language-server: $schema={SCHEMA_FILE}\n{definition}",
        # The byte-order mark makes Excel open the sheet, and save it again, as UTF-8.
        path.with_name(f"{name}.csv"): "\ufeff" + (STARTER / "stimuli.csv").read_text(encoding="utf-8"),
    }
    for file in files:
        _refuse_existing(file)
    schema = path.with_name(SCHEMA_FILE)
    if not schema.exists():
        files[schema] = schema_text()
    for file, text in files.items():
        with atomic(file) as draft:
            draft.write_text(text, encoding="utf-8")
    return list(files)


def write_items(count: int, seed: int, lexicon: Path | None, out: Path | None) -> None:
    if out:
        _refuse_existing(out)
        if out.suffix.lower() != ".csv":
            raise TaskError(f"The items are written as CSV, so name the file {out.with_suffix('.csv')}.")
    rows = generate_items(count, seed, lexicon).rows
    # Escaping such a cell would change the stimulus.
    formula = next((cell for row in rows for cell in row.values() if spreadsheet_safe(cell) != cell), None)
    if formula:
        raise TaskError(
            f"A spreadsheet would read '{formula}' as a formula. Change its first character in the lexicon."
        )
    write_csv(rows, out)


def _refuse_existing(path: Path) -> None:
    if path.exists():
        raise TaskError(f"{path} exists already, so nothing was written. Choose another name, or move it away.")
