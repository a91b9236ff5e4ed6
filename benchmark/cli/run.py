"""`rejoinder run` and `rejoinder sweep`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rejoinder.model_adapters import Options

from . import options
from .board import submit as submit_run

if TYPE_CHECKING:
    from ..sweeps.sweep import SweptModel

app = typer.Typer()

Limit = Annotated[int | None, Option(min=1, help="Score a seeded sample of this many items a task.")]
NoCache = Annotated[bool, Option("--no-cache", help="Score everything afresh, and cache nothing.")]


@app.command()
@options.with_model_options()
def run(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Hub ids, id@revision, folders, or openai:NAME.")],
    suite: options.Suite = None,
    tasks: options.Tasks = None,
    limit: Limit = None,
    out: Annotated[Path | None, Option(help="The run's folder. By default, a new one under runs/.")] = None,
    no_cache: NoCache = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the items, tokens and estimated time.")] = False,
    all_metrics: Annotated[bool, Option("--all-metrics", help="Print every metric and breakdown.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result, and nothing else, on standard output.")] = False,
    submit: Annotated[bool, Option("--submit", help="Then submit each run, as `rejoinder submit --add` does.")] = False,
    board: options.Board = None,
    trained_on: options.TrainedOn = None,
    *,
    chosen: Options,
) -> None:
    """Evaluate models on a suite or on chosen tasks."""
    from contextlib import redirect_stdout
    from sys import stderr

    from .. import evaluation
    from ..engine.dry_run import estimate, estimate_table
    from ..engine.selection import select
    from ..sweeps.sweep import Sweep, SweptModel, run_sweep
    from .summary import summary

    if (board or trained_on) and not submit:
        raise typer.BadParameter("--board and --trained-on go with --submit.")
    if submit and (limit or dry_run):
        raise typer.BadParameter("Only a whole run can be submitted. Leave out --limit and --dry-run, or --submit.")
    sweep = Sweep(select(options.joined(tasks), suite, limit), chosen, out or Path("runs"), not no_cache)
    if dry_run:
        estimates = {model: estimate(sweep.cached_model(model), sweep.selection) for model in models}
        tables = (f"{model}\n{estimate_table(rows)}" for model, rows in estimates.items())
        typer.echo(json.dumps(estimates, indent=1) if as_json else "\n\n".join(tables))
        return
    evaluation.check_writable(sweep.folder)
    # A model's or a library's own printing must not get into the JSON.
    with redirect_stdout(stderr):
        if len(models) > 1:
            points = run_sweep(sweep, list(dict.fromkeys(models)))
        else:
            cached = sweep.cached_model(models[0])
            outcome = evaluation.run(cached, sweep.selection, progress=True)
            folder = out or sweep.run_folder(cached)
            points = [SweptModel(models[0], folder, outcome.save(folder))]
    for point in points:
        if point.result:
            typer.echo(summary(point.result, sweep.selection, every_metric=all_metrics), err=as_json)
            typer.echo(f"Saved in {point.folder}", err=as_json)
    if as_json:
        results = [point.result.as_dict() for point in points if point.result]
        typer.echo(json.dumps(results if len(models) > 1 else results[0], indent=1))
    for point in points:
        if submit and point.result and point.folder:
            with redirect_stdout(stderr):
                submit_run(point.folder, board, trained_on=trained_on, add=True)
    _exit_if_any_failed(points)


@app.command()
@options.with_model_options()
def sweep(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Models, or a Trainer's folder of checkpoint-*.")],
    revisions: Annotated[str, Option(help="Revisions of each Hub id, joined by commas.")] = "",
    suite: options.Suite = None,
    tasks: options.Tasks = None,
    limit: Limit = None,
    out: Annotated[Path, Option(help="The folder for the runs, the table and the curves.")] = Path("runs"),
    no_cache: NoCache = False,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on Ray: `local`, `auto` or host:port.")] = None,
    worker_cores: Annotated[int | None, Option(min=1, help="Cores for each Ray worker.")] = None,
    worker_gpus: Annotated[int | None, Option(min=0, help="GPUs for each Ray worker. One, if there are any.")] = None,
    *,
    chosen: Options,
) -> None:
    """Evaluate many checkpoints, and end with a table and learning curves. Run it again to resume."""
    from ..engine.selection import select
    from ..evaluation import check_writable
    from ..sweeps.on_ray import OnRay
    from ..sweeps.report import write_report
    from ..sweeps.sweep import Sweep, expand, run_sweep, serially
    from .summary import headline_table

    if not ray and (worker_cores, worker_gpus) != (None, None):
        raise typer.BadParameter("--worker-cores and --worker-gpus go with --ray.")
    names = expand(models, revisions.replace(",", " ").split())
    plan = Sweep(select(options.joined(tasks), suite, limit), chosen, out, not no_cache)
    check_writable(out)
    points = run_sweep(plan, names, OnRay(ray, worker_cores, worker_gpus) if ray else serially)
    curves = write_report(points, out)
    if any(point.result for point in points):
        typer.echo(headline_table(points, plan.selection))
        plots = f", and plots in {out / 'curves'}" if curves else ""
        typer.echo(f"All metrics are in {out / 'sweep.csv'}{plots}.")
    _exit_if_any_failed(points)


def _exit_if_any_failed(points: "list[SweptModel]") -> None:
    failed = [point.model for point in points if point.error]
    if failed:
        typer.echo(
            f"{len(failed)} of {len(points)} models failed: {', '.join(failed)}. The causes are above.", err=True
        )
        raise typer.Exit(1)
