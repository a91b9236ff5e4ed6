"""`rejoinder export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def export(
    results: Annotated[list[Path], Argument(metavar="RESULT...", help="Runs' folders or their result.json.")],
    per: Annotated[Literal["item", "token"], Option(help="A row for each item in each condition, or token.")] = "item",
    out: Annotated[Path | None, Option(help="The CSV or TSV file. By default, standard output.")] = None,
) -> None:
    """Write runs' scores as one tidy long CSV, for R or pandas."""
    from rejoinder.leaderboard import (
        ResultError,
        check_table_path,
        inputs_of,
        item_rows,
        read_run,
        token_rows,
        write_csv,
    )

    runs = [read_run(result) for result in results]
    if out:
        check_table_path(out, inputs_of(runs))
    rows_of = item_rows if per == "item" else token_rows
    rows = [row for run in runs for row in rows_of(run)]
    if not rows:
        raise ResultError(f"These runs hold no scores per {per}. Pair scorers and probes score whole items.")
    write_csv(rows, out)
