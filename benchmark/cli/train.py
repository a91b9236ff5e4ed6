"""`rejoinder train`."""

import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[str, Argument(help="turngpt, bert-fp, ablation, or a recipe file.")],
    out: Annotated[Path | None, Option(help="The model's folder. By default, models/RECIPE.")] = None,
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")] = None,
    device: Annotated[Literal["auto", "cpu"], Option(help="auto uses a GPU if there is one.")] = "auto",
    limit: Annotated[int | None, Option(min=1, help="Evaluate an ablation on this many items a task.")] = None,
) -> None:
    """Train a dialogue model, or the ablation grid. Run it again to resume."""
    from ..training.corpus import load_corpus
    from ..training.recipe import Ablation, read_recipe

    chosen = read_recipe(recipe, settings or ())
    if limit and not isinstance(chosen, Ablation):
        warnings.warn("--limit is only for an ablation. To train less, use --set steps=N.", stacklevel=1)
    corpus, folder = load_corpus(chosen), out or Path("models", Path(recipe).stem)
    if isinstance(chosen, Ablation):
        from ..training.ablation import grid_selection, run_ablation

        typer.echo(run_ablation(chosen, corpus, grid_selection(chosen, limit), folder, device))
    else:
        from ..training.run import train

        train(chosen, corpus, folder, device)
        typer.echo(f"The model is in {folder}. Evaluate it with `rejoinder run`.")
