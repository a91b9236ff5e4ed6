"""`rejoinder compare` and `report`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def compare(
    a: Annotated[Path, Argument(metavar="A", help="A run's folder or its result.json.")],
    b: Annotated[Path, Argument(metavar="B", help="The run to compare it with.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Test whether two runs really differ, task by task, paired on the same items."""
    import json

    from rejoinder.leaderboard.board import open_run
    from rejoinder.leaderboard.comparison import compare, comparison_table

    comparison = compare(open_run(a), open_run(b))
    typer.echo(json.dumps(comparison.as_dict(), indent=1) if as_json else comparison_table(comparison))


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
