"""The grid of Wallbridge et al.'s Tables 3 and 4: train each model, evaluate it, and tabulate."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from scipy.stats import spearmanr
from tabulate import tabulate

from rejoinder.model_adapters import Options

from ..engine.cached_model import CachedModel
from ..engine.progress import say
from ..engine.selection import Selection
from ..evaluation import run
from .corpus import Corpus
from .recipe import Ablation, BertFP, PairRecipe
from .run import train

TASKS = ("response_selection", "turn_plausibility")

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
_COLUMN_TITLES = ("Linear", "+ unfreeze", "Non-linear", "+ unfreeze")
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
        own = {"recipe": "bert-fp", "base": getattr(grid, encoder), "head": head, "frozen": frozen}
        settings = shared | _ROWS[row] | _READINGS[encoder] | own
        yield Variant(encoder, row, BertFP.model_validate(settings))


def run_ablation(grid: Ablation, corpus: Corpus, selection: Selection, folder: Path, device: str) -> str:
    def evaluated(model: str, name: str, kind: str | None = None) -> tuple[float | None, float | None]:
        outcome = run(CachedModel(model, None, Options(device=device, kind=kind), cache=True), selection, progress=True)
        outcome.save(folder / "runs" / name)
        return outcome.result.tasks[TASKS[0]].headline_value, outcome.result.tasks[TASKS[1]].headline_value

    figures: dict[tuple[str, str], list[tuple[float | None, float | None]]] = {}
    for variant in variants(grid):
        say(f"Training {variant.name}.")
        train(variant.recipe, corpus, folder / variant.name, device)
        pair = evaluated(str(folder / variant.name), variant.name)
        figures.setdefault((variant.encoder, variant.row), []).append(pair)
    parts = []
    for encoder in dict.fromkeys(encoder for encoder, _ in figures):
        rows = []
        for (own, row), pairs in figures.items():
            if own == encoder:
                rows.append([_ROW_TITLES[row], *map(_shown_pair, pairs)])
        table = tabulate(rows, ["", *_COLUMN_TITLES], tablefmt="github", disable_numparse=True)
        parts.append(f"{_ENCODER_TITLES[encoder]}: R10@1 (agreement with people)\n\n{table}")
    if grid.encoders != "bert":
        untrained = evaluated(grid.sbert, "sbert-untrained", "embedding")
        parts.append(f"Untrained SBERT, by Euclidean distance: {_shown_pair(untrained)}")
    defined = []
    for pairs in figures.values():
        defined += [pair for pair in pairs if None not in pair]
    if len(defined) > 2:
        accuracies = [accuracy for accuracy, _ in defined]
        agreements = [agreement for _, agreement in defined]
        rho, p = spearmanr(accuracies, agreements)
        parts.append(f"Spearman between R10@1 and agreement over {len(defined)} models: {rho:.2f} (p = {p:.2g}).")
    if selection.limit:
        parts.append(f"PARTIAL: evaluated on up to {selection.limit} items a task.")
    return "\n\n".join(parts)


def _shown_pair(figures: tuple[float | None, float | None]) -> str:
    accuracy, agreement = figures
    return f"{_shown(accuracy)} ({_shown(agreement)})"


def _shown(figure: float | None) -> str:
    return "undefined" if figure is None else f"{figure:.3f}"
