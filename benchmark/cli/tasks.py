"""`rejoinder tasks`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rejoinder.model_adapters import ModelError, Options

from . import options

app = typer.Typer(help="List, write and check tasks.", no_args_is_help=True)


@app.command("list")
def list_tasks() -> None:
    """List the built-in tasks and suites."""
    from .task_listing import listing

    typer.echo(listing())


@app.command()
def show(task: Annotated[str, Argument(help="A task or suite: its name or its file.")]) -> None:
    """Describe a task or a suite, without reading its data."""
    from .task_listing import described

    typer.echo(described(task))


@app.command()
def new(name: Annotated[Path, Argument(help="The task's name, with a folder before it if you like.")]) -> None:
    """Write a working task file and stimulus sheet to edit."""
    from .task_writing import new_task

    written = new_task(name)
    typer.echo(f"Wrote {', '.join(map(str, written))}.")
    typer.echo(f"Edit the first two, then: rejoinder tasks check {written[0]}")


@app.command()
@options.with_model_options()
def check(
    tasks: Annotated[list[str], Argument(metavar="TASK...", help="Tasks or suites: their names or their files.")],
    items: Annotated[int, Option(min=0, help="How many items of each task to print.")] = 1,
    model: Annotated[str | None, Option(help="Also show this model's tokens, and what only they reveal.")] = None,
    *,
    chosen: Options,
) -> None:
    """Find mistakes and print stimuli as a model will see them. It needs no model."""
    from rejoinder.tasks import TaskError, load_sound_task

    from ..engine.cached_model import CachedModel
    from .task_check import files_to_check, report

    if model is None and chosen != Options():
        raise typer.BadParameter("These options say how to load a model. Add --model.")
    loaded = CachedModel(model, None, chosen, cache=False) if model else None
    failed = False
    for number, path in enumerate(files_to_check(tasks)):
        try:
            checked = report(load_sound_task(path), items, loaded)
            typer.echo(f"\n{checked}" if number else checked)
        except (TaskError, ModelError) as error:
            typer.echo(f"Error: {error}", err=True)
            failed = True
    raise typer.Exit(int(failed))


@app.command()
def generate(
    seed: Annotated[int, Option(help="The same seed and lexicon give the same items.")] = 0,
    count: Annotated[int, Option(help="How many items; an even number.")] = 300,
    lexicon: Annotated[Path | None, Option(help="Your own words (docs/data.md). By default, the bundled ones.")] = None,
    out: Annotated[Path | None, Option(help="A new CSV file. By default, standard output.")] = None,
) -> None:
    """Make fresh items in the style of Kim et al. (2022)."""
    from .task_writing import write_items

    write_items(count, seed, lexicon, out)
    if out:
        typer.echo(f"Wrote {count:,} items to {out}.")


@app.command()
def schema() -> None:
    """Print the JSON Schema of task and suite files, for an editor."""
    from .task_writing import schema_text

    typer.echo(schema_text(), nl=False)
