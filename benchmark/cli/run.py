"""`rejoinder run`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from . import options

app = typer.Typer()


@app.command()
def run(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Hub ids, id@revision, or folders.")],
    suite: options.Suite = None,
    tasks: options.Tasks = None,
    limit: Annotated[int | None, Option(min=1, help="Score a seeded sample of this many items a task.")] = None,
    out: Annotated[Path | None, Option(help="The run's folder. By default, a new one under runs/.")] = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    kind: options.Kind = None,
    pll: options.Pll = "original",
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor write cached scores.")] = False,
    all_metrics: Annotated[bool, Option("--all-metrics", help="Print every metric and breakdown.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result, and nothing else, on standard output.")] = False,
) -> None:
    """Evaluate models on a suite or on chosen tasks."""
    from rejoinder.model_adapters import Options

    from ..evaluation import check_writable, run
    from ..progress import say
    from ..scorer import Scorer
    from ..selection import select
    from ..summary import summary

    chosen = Options(device=device, dtype=dtype, kind=kind, pll=pll)
    selection = select(options.joined(tasks), suite, limit)
    check_writable(out or Path("runs"))
    for model in models:
        outcome = run(Scorer(model, None, chosen, cache=not no_cache), selection, progress=True)
        folder = out if out and len(models) == 1 else (out or Path("runs")) / outcome.folder_name
        outcome.save(folder)
        typer.echo(summary(outcome.result, selection, every_metric=all_metrics), err=as_json)
        say(f"Saved in {folder}")
        if as_json:
            typer.echo(json.dumps(outcome.result.as_dict(), indent=1))
