"""`rejoinder compare` and `report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options

app = typer.Typer()


@app.command()
def compare(
    a: Annotated[
        Path, Argument(metavar="RUN", help="A run's folder, its result.json, or the name of a board's entry.")
    ],
    b: Annotated[list[Path], Argument(metavar="RUN...", help="The runs to compare it with, one after the other.")],
    board: options.Board = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table. Several make a list.")] = False,
) -> None:
    """Test whether runs really differ, task by task and overall, paired on the same items."""
    import json

    from rejoinder.leaderboard.board import open_run
    from rejoinder.leaderboard.comparison import compare, comparison_table

    first = open_run(a, board)
    comparisons = [compare(first, open_run(other, board)) for other in b]
    if as_json:
        found = [comparison.as_dict() for comparison in comparisons]
        typer.echo(json.dumps(found if len(found) > 1 else found[0], indent=1))
        return
    typer.echo("\n\n".join(map(comparison_table, comparisons)))
    if len(comparisons) > 1:
        typer.echo(f"\nEach pair is tested by itself: p is not corrected for the {len(comparisons)} comparisons.")


@app.command()
def report(
    results: Annotated[list[Path], Argument(metavar="RESULT...", help="Runs' folders or their result.json.")],
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("report.html"),
    figures: Annotated[Path | None, Option(metavar="DIR", help="Also save each figure here, as SVG and PNG.")] = None,
) -> None:
    """Write one HTML file with figures and an item browser, for local use."""
    from rejoinder.leaderboard.board import open_run
    from rejoinder.leaderboard.reports import write_report

    exported = write_report([open_run(result) for result in results], out, figures)
    typer.echo(f"Wrote {out}. It holds the tasks' text, so it is for local use.")
    if figures:
        typer.echo(f"Wrote {len(exported)} SVG and PNG files to {figures}.")
