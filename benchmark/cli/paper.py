"""`rejoinder table` and `methods`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from . import options

app = typer.Typer()


@app.command()
def table(
    results: Annotated[
        list[Path], Argument(metavar="SWEEP_OR_RUN...", help="Runs' folders, sweeps' folders, or entries' names.")
    ],
    by: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Break each headline down by a column or factor. Repeat it to cross several."),
    ] = None,
    style: Annotated[Literal["markdown", "latex", "csv"], Option("--format", help="How to print it.")] = "markdown",
    name: Annotated[
        list[str] | None, Option(help="Name the next column. Repeat it for each. Columns of one name are averaged.")
    ] = None,
    mean_over: Annotated[
        str | None,
        Option(metavar="WORD", help="Average models whose names differ only in a number after this, as seed."),
    ] = None,
    transpose: Annotated[bool, Option("--transpose", help="A row for each run, and a column for each task.")] = False,
    board: options.Board = None,
) -> None:
    """Print a table of results for a paper, with a column for each run."""
    from rejoinder.leaderboard import write_csv
    from rejoinder.leaderboard.board import open_runs
    from rejoinder.leaderboard.paper import columns_of, results_table, table_rows

    if transpose and style == "csv":
        raise typer.BadParameter("The CSV has a row for each figure, so it cannot be transposed.")
    runs = [run for result in results for run in open_runs(result, board)]
    columns = columns_of(runs, name or [], mean_over)
    if style == "csv":
        write_csv(table_rows(runs, columns, by or []), None)
    else:
        typer.echo(results_table(runs, columns, by or [], style, transposed=transpose))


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
