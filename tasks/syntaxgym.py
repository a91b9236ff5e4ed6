"""A SyntaxGym suite as a task: the keys that a task file for it would have."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from .definition.document import Document, Mistake
from .errors import TaskError
from .metrics.prediction import Prediction
from .sources.readers.records import decode_json
from .sources.readers.syntaxgym import CONDITION, ITEM, SyntaxGymSuite, checked_suite
from .sources.readers.user_file import read_text

_KEY_OF_A_SUITE = re.compile(r'"(region_meta|item_number)"\s*:')
_RANDOM_ITEMS = 200_000


def suite_document(path: Path) -> Document | None:
    """None for any other file. A task file may be written in JSON too."""
    if path.suffix.lower() != ".json":
        return None
    text = read_text(path)
    if not _KEY_OF_A_SUITE.search(text):
        return None
    data = decode_json(path.name, text)
    if isinstance(data, dict) and ("data" in data or "extends" in data):
        return None
    try:
        content = _keys(path, checked_suite(str(path), data))
    except Mistake as mistake:
        raise TaskError(f"{path}: {mistake}") from None
    return Document(path, content, {(key,): (path, 1) for key in content})


def _keys(path: Path, suite: SyntaxGymSuite) -> dict[str, Any]:
    if suite.meta.metric not in ("sum", "mean"):
        raise Mistake(
            (), f"a region is scored by its sum or its mean, and `metric` under `meta` is {suite.meta.metric}."
        )
    formulas = [prediction.formula for prediction in suite.predictions]
    if not formulas:
        raise Mistake((), "the suite has no `predictions`. Add one, or name it as the `data` of a task file.")
    columns = suite.columns()
    named = {term.region for term in Prediction(formulas, ()).terms}
    for number in named:
        if number is not None and number not in columns:
            raise Mistake((), f"a prediction names region {number}, which is not in `region_meta`.")
    metrics = {"accuracy": _metric(formulas, "The share of items for which every prediction holds.")}
    if len(formulas) > 1:
        for number, formula in enumerate(formulas, 1):
            metrics[f"prediction_{number}"] = _metric([formula], f"The share for which prediction {number} holds.")
    slots = [column for number, column in columns.items() if number in named or None in named]
    return {
        "name": suite.meta.name,
        "description": "A SyntaxGym suite. Do the surprisals of its regions differ as it predicts?",
        "citation": suite.meta.reference if isinstance(suite.meta.reference, str) else "",
        "data": path.name,
        "item": ITEM,
        "conditions": {CONDITION: f"{{{{{CONDITION}}}}}"},
        "text": " ".join(f"{{{{{column} | optional}}}}" for column in columns.values()),
        "score": {"slot": slots, "per_token": suite.meta.metric == "mean"},
        "metrics": metrics,
    }


def _metric(formulas: list[str], description: str) -> dict[str, Any]:
    """A suite states no chance, and an overall score needs one: it is what independent random surprisals earn."""
    prediction = Prediction(formulas, ())
    terms = len(prediction.terms)
    bits = np.random.RandomState(0).normal(10, 3, size=(_RANDOM_ITEMS // max(1, terms // 8), terms))
    chance = round(float(prediction.outcome(bits).holds.mean()), 2)
    return {"predictions": formulas, "chance": chance, "description": description}
