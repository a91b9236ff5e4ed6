"""`rejoinder data`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options

app = typer.Typer(help="Prepare published data.", no_args_is_help=True)


@app.command()
def fetch(
    folder: Annotated[Path, Argument(help="Where to put the files.")] = Path("rejoinder-data"),
    suite: options.Suite = None,
    tasks: options.Tasks = None,
    everything: Annotated[bool, Option("--all", help="All published data, that for training included.")] = False,
) -> None:
    """Fill a folder with published data, for a machine with no network."""
    from rejoinder.tasks import NAMED, fetch, read_task

    from ..engine.selection import task_files

    specs = [read_task(path)[0] for path in task_files(options.joined(tasks), suite)]
    tables = [table for spec in specs for table in (spec.data, spec.join, *spec.tables.values()) if table]
    used = [str(table.source) for table in tables if table.source in NAMED]
    files = fetch(folder, NAMED if everything else dict.fromkeys(used))
    typer.echo(f"{len(files)} checked files are in {folder}. Copy that folder, and set REJOINDER_DATA_DIR to it.")
