"""`rejoinder crosscheck`."""

from typing import Annotated

import typer
from typer import Option

from . import options

app = typer.Typer()


@app.command()
def crosscheck(
    model: options.Model,
    items: Annotated[int, Option(min=1, help="How many items to compare, at four sentences each.")] = 5,
    device: options.Device = "auto",
    kind: options.Kind = None,
    pll: options.Pll = "original",
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Score sentences with our engine and with minicons, and print the largest difference."""
    from rejoinder.model_adapters import Options

    from ..checks.crosscheck import TOLERANCE, crosscheck

    found = crosscheck(model, items, Options(device=device, kind=kind, pll=pll, trust_remote_code=trust_remote_code))
    typer.echo(f"{found.sentences} sentences in float32. Engine: {found.engine}.")
    typer.echo(f"Largest difference from minicons in mean token log-probability: {found.largest_difference:.1e}")
    if not found.largest_difference <= TOLERANCE:
        typer.echo(f"That is over {TOLERANCE}, so do not trust this model's scores. It was in: {found.sentence}")
        raise typer.Exit(1)
    typer.echo(f"They agree within {TOLERANCE}.")
