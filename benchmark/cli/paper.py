"""`rejoinder table` and `methods`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def table(
    results: Annotated[list[Path], Argument(metavar="RUN...", help="Runs' folders or their result.json.")],
    by: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Break each headline down by a column or factor. Repeat it to cross several."),
    ] = None,
    style: Annotated[Literal["markdown", "latex", "csv"], Option("--format", help="How to print it.")] = "markdown",
) -> None:
    """Print a table of results for a paper, with a column for each run."""
    from rejoinder.leaderboard import write_csv
    from rejoinder.leaderboard.board import open_run
    from rejoinder.leaderboard.paper import results_table, table_rows

    runs = [open_run(result) for result in results]
    if style == "csv":
        write_csv(table_rows(runs, by or []), None)
    else:
        typer.echo(results_table(runs, by or [], style))


@app.command()
def methods(
    result: Annotated[Path, Argument(metavar="RUN", help="A run's folder or its result.json.")],
    style: Annotated[
        Literal["text", "latex", "bibtex"],
        Option("--format", help="text is the paragraph and its BibTeX; latex and bibtex are each one of the two."),
    ] = "text",
) -> None:
    """Print a methods paragraph and its BibTeX, from what a run records."""
    from rejoinder.leaderboard.board import open_run
    from rejoinder.leaderboard.paper import methods_text

    typer.echo(methods_text(open_run(result), style))
