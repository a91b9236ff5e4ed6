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
    out: Annotated[Path | None, Option(help="The file to write. By default, standard output.")] = None,
    style: Annotated[
        Literal["csv", "eee", "model-card"],
        Option("--format", help="csv has the scores; eee (Every Eval Ever) and model-card have one run's figures."),
    ] = "csv",
) -> None:
    """Write runs' scores as one tidy long CSV, for R or pandas, or a run's figures for other tools."""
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

    if style != "csv":
        if len(results) > 1 or per != "item":
            raise typer.BadParameter(f"--format {style} takes one run, and no --per.")
        _export_figures(results[0], style, out)
        return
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


def _export_figures(result: Path, style: str, out: Path | None) -> None:
    from rejoinder.leaderboard import ResultError, check_output, inputs_of, write_outputs
    from rejoinder.leaderboard.board import open_run
    from rejoinder.leaderboard.paper import as_eee, as_model_card

    run = open_run(result)
    if out:
        check_output(out, inputs_of([run]))
        if out.name.lower() == "readme.md" and out.exists():
            raise ResultError(
                f"{out} would lose its text. Leave out --out, and paste the output into its front matter."
            )
    text = as_eee(run) if style == "eee" else as_model_card(run)
    if out:
        write_outputs({out: f"{text}\n".encode()})
    else:
        typer.echo(text)
