"""`rejoinder crosscheck`."""

import math
from typing import Annotated

import typer
from typer import Option

from rejoinder.model_adapters import Options

from . import options

app = typer.Typer()


@app.command()
@options.with_model_options(only=("device", "kind", "tokenizer", "pll", "chat", "trust_remote_code"))
def crosscheck(
    model: options.Model,
    items: Annotated[int, Option(min=1, help="How many items to compare, at about four texts of each sort.")] = 5,
    *,
    chosen: Options,
) -> None:
    """Score texts as a run does and with a second, plainly loaded copy of the model, and print the differences."""
    from ..checks.crosscheck import TOLERANCE, crosscheck

    found = crosscheck(model, items, chosen)
    typer.echo(f"Scored in float32. Engine: {found.engine}.")
    typer.echo("Largest difference in mean token log-probability:")
    for row in found.comparisons:
        typer.echo(f"  {row.compared} {row.texts}, from {row.peer}: {row.largest_difference:.1e}")
    worst = max(found.comparisons, key=lambda row: row.largest_difference)
    if math.isinf(worst.largest_difference):
        typer.echo("A difference of inf means that the two routes did not score the same tokens.")
    if worst.largest_difference > TOLERANCE:
        typer.echo(f"That is over {TOLERANCE}, so do not trust this model's scores. It was in: {worst.text}")
        raise typer.Exit(1)
    typer.echo(f"They agree within {TOLERANCE}.")
