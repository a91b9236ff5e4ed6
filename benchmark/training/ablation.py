"""The grid of Wallbridge et al.'s Tables 3 and 4: train each model, evaluate it, and tabulate."""

import math
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from tabulate import tabulate

from rejoinder.leaderboard import read_run
from rejoinder.model_adapters import Options
from rejoinder.tasks import Statistic, load_suite

from ..engine.cached_model import CachedModel
from ..engine.progress import say
from ..engine.selection import Selection, select
from ..evaluation import run
from .conclusions import conclusions_table, correlation_with_accuracy
from .corpus import Corpus
from .recipe import Ablation, BertFP, PairRecipe
from .run import failed_to_learn, train

TASKS = ("response_selection", "turn_plausibility")
_NEXT_TURN = "human.next_turn"
_VECTORS = "unfinished-vectors"

_ROWS: dict[str, dict[str, Any]] = {
    "bi": {"encoding": "bi", "turn_token": False},
    "cross": {"encoding": "cross", "turn_token": False},
    "cross-eos": {"encoding": "cross", "turn_token": True},
}
_READINGS: dict[str, dict[str, Any]] = {
    "bert": {"pooling": "cls", "separator": True},
    # The paper's SBERT input has no [SEP] before the response, so without [eos] nothing marks where it starts.
    "sbert": {"pooling": "mean", "separator": False},
}
_ROW_TITLES = {"bi": "Bi-encoder", "cross": "Cross-encoder", "cross-eos": "Cross-encoder + [eos]"}
_COLUMNS = {
    ("linear", True): "Linear",
    ("linear", False): "+ unfreeze",
    ("mlp", True): "Non-linear",
    ("mlp", False): "+ unfreeze",
}
_ENCODER_TITLES = {"sbert": "SBERT, mean pooling (Table 3)", "bert": "BERT [CLS] (Table 4)"}


class Variant(NamedTuple):
    encoder: str
    row: str
    recipe: BertFP

    @property
    def name(self) -> str:
        return f"{self.encoder}-{self.row}-{self.recipe.head}-{'frozen' if self.recipe.frozen else 'unfrozen'}"


def variants(grid: Ablation) -> Iterator[Variant]:
    shared = grid.model_dump(include=set(PairRecipe.model_fields), exclude_none=True)
    for encoder, row, head, frozen in product(_ENCODER_TITLES, _ROWS, ("linear", "mlp"), (True, False)):
        if grid.encoders not in ("both", encoder) or (encoder, row) == ("bert", "cross"):
            continue
        if grid.cells not in ("all", "frozen" if frozen else "unfrozen"):
            continue
        own = {"recipe": "bert-fp", "base": getattr(grid, encoder), "head": head, "frozen": frozen}
        settings = shared | _ROWS[row] | _READINGS[encoder] | own
        yield Variant(encoder, row, BertFP.model_validate(settings))


class Figures(NamedTuple):
    selection: Statistic
    agreements: dict[str, float]
    """The measures of agreement with people, by name. One that is undefined is NaN."""


def grid_selection(grid: Ablation, limit: int | None) -> Selection:
    family = load_suite("human").families["next_turn"] if grid.next_turn else {}
    selection = select([*TASKS, *family], limit=limit)
    return replace(selection, overall={_NEXT_TURN: family} if family else {})


def run_ablation(grid: Ablation, corpus: Corpus, selection: Selection, folder: Path, device: str) -> str:
    def evaluated(model: str, name: str, kind: str | None = None) -> Figures:
        outcome = run(CachedModel(model, None, Options(device=device, kind=kind), cache=True), selection, progress=True)
        result = outcome.save(folder / "runs" / name)
        task = selection.tasks[0]
        accuracy = task.headline_for(result.model.abilities).statistic(read_run(folder / "runs" / name).records(task))
        agreements = {"alignment": _or_nan(result.tasks[TASKS[1]].headline_value)}
        if grid.next_turn:
            agreements["the next-turn family"] = _or_nan(result.overall[_NEXT_TURN].value)
        return Figures(accuracy, agreements)

    figures: dict[str, Figures] = {}
    tables: dict[str, dict[str, list[str]]] = {}
    failed: list[str] = []
    for variant in variants(grid):
        say(f"Training {variant.name}.")
        train(variant.recipe, corpus, folder / variant.name, device, folder / _VECTORS)
        if failed_to_learn(variant.recipe, folder / variant.name):
            failed.append(variant.name)
        figures[variant.name] = evaluated(str(folder / variant.name), variant.name)
        row = tables.setdefault(variant.encoder, {}).setdefault(variant.row, ["not run"] * len(_COLUMNS))
        row[list(_COLUMNS).index((variant.recipe.head, variant.recipe.frozen))] = _shown(figures[variant.name])
    shutil.rmtree(folder / _VECTORS, ignore_errors=True)
    measures = list(next(iter(figures.values())).agreements)
    parts = []
    for encoder, rows in tables.items():
        cells = [[_ROW_TITLES[row], *own] for row, own in rows.items()]
        table = tabulate(cells, ["", *_COLUMNS.values()], tablefmt="github", disable_numparse=True)
        parts.append(f"{_ENCODER_TITLES[encoder]}: R10@1 ({', '.join(measures)})\n\n{table}")
    if grid.encoders != "bert":
        untrained = evaluated(grid.sbert, "sbert-untrained", "embedding")
        parts.append(f"Untrained SBERT, by Euclidean distance: {_shown(untrained)}")
    if failed:
        parts.append(f"By their validation loss, these did not learn: {', '.join(failed)}.")
    parts.append(conclusions_table({name: own.selection for name, own in figures.items()}, failed))
    for what in measures:
        pairs = [(own.selection.value, own.agreements[what]) for own in figures.values()]
        parts.append(correlation_with_accuracy(what, pairs))
    if selection.limit:
        parts.append(f"PARTIAL: evaluated on up to {selection.limit} items a task.")
    return "\n\n".join(parts)


def _or_nan(value: float | None) -> float:
    return math.nan if value is None else value


def _shown(figures: Figures) -> str:
    agreements = [f"{value:z.3f}" if math.isfinite(value) else "undefined" for value in figures.agreements.values()]
    return f"{figures.selection.value:.3f} ({', '.join(agreements)})"
