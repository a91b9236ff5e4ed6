"""`rejoinder export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def export(
    results: Annotated[list[Path], Argument(metavar="RESULT...", help="Runs' folders or their result.json.")],
    per: Annotated[
        Literal["item", "token", "rating"],
        Option(help="A row for each item in each condition, for each token, or for each rater's answer."),
    ] = "item",
    out: Annotated[Path | None, Option(help="The CSV or TSV file. By default, standard output.")] = None,
) -> None:
    """Write runs' scores as one tidy long CSV, for R or pandas."""
    from rejoinder.leaderboard import (
        ResultError,
        check_table_path,
        inputs_of,
        item_rows,
        rating_rows,
        token_rows,
        write_csv,
    )
    from rejoinder.leaderboard.board import open_run

    runs = [open_run(result) for result in results]
    if out:
        check_table_path(out, inputs_of(runs))
    rows_of = {"item": item_rows, "token": token_rows, "rating": rating_rows}[per]
    rows = [row for run in runs for row in rows_of(run)]
    if not rows and per == "rating":
        raise ResultError("No task of these runs has `ratings`. Use --per item for their scores.")
    if not rows:
        raise ResultError(f"These runs hold no scores per {per}. Prompts, probes and pair scorers score whole items.")
    write_csv(rows, out)
