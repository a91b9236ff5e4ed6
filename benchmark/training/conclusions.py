"""Test the conclusions of Wallbridge et al. on a grid of models."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

from scipy.stats import norm, spearmanr
from tabulate import tabulate

from rejoinder.leaderboard.comparison import compare_statistics
from rejoinder.tasks import Statistic

_ENCODERS, _ROWS = ("sbert", "bert"), ("bi", "cross", "cross-eos")
_HEADS, _STATES = ("linear", "mlp"), ("frozen", "unfrozen")
_VERDICTS = {"A higher": "holds", "B higher": "the reverse"}


def _claims() -> Iterator[tuple[str, str, str]]:
    """Each conclusion, with the model that it puts above another."""
    for encoder, head, state in product(_ENCODERS, _HEADS, _STATES):
        # Table 4 has no cross-encoder without [eos].
        cross = "cross" if encoder == "sbert" else "cross-eos"
        yield "Cross-encoding beats bi-encoding", f"{encoder}-{cross}-{head}-{state}", f"{encoder}-bi-{head}-{state}"
    for encoder, row, head in product(_ENCODERS, _ROWS, _HEADS):
        yield "Unfreezing helps", f"{encoder}-{row}-{head}-unfrozen", f"{encoder}-{row}-{head}-frozen"
    for head, state in product(_HEADS, _STATES):
        yield "[eos] helps", f"sbert-cross-eos-{head}-{state}", f"sbert-cross-{head}-{state}"
    for encoder, state in product(_ENCODERS, _STATES):
        yield "A bi-encoder needs a non-linear head", f"{encoder}-bi-mlp-{state}", f"{encoder}-bi-linear-{state}"


def conclusions_table(accuracies: Mapping[str, Statistic], failed: Collection[str] = ()) -> str:
    """Paired differences in accuracy, which is given by model. A claim about a model that is missing is left out.

    A verdict that rests on a model that `failed` to learn is marked, since more training might change it.
    """
    claims = {f"{above} minus {below}": (claim, above, below) for claim, above, below in _claims()}
    pairs = {
        name: (accuracies[above], accuracies[below])
        for name, (_, above, below) in claims.items()
        if above in accuracies and below in accuracies
    }
    rows = []
    for name, tested in compare_statistics(pairs).items():
        gap = "undefined" if tested.difference is None else f"{tested.difference:+z.3f}"
        interval = "[{:+z.3f}, {:+z.3f}]".format(*tested.ci) if tested.ci else "-"
        claim, above, below = claims[name]
        verdict = _VERDICTS.get(tested.verdict, tested.verdict)
        if above in failed or below in failed:
            verdict += " (a model did not learn)"
        rows.append((claim, name, gap, interval, verdict))
    headers = ("Conclusion", "Models", "R10@1", "95% interval", f"After Holm's correction over {len(rows)}")
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


def correlation_with_accuracy(what: str, pairs: Sequence[tuple[float, float]]) -> str:
    """`pairs` has each model's accuracy and its `what`. The interval is Bonett & Wright's (2000), over the models."""
    defined = [pair for pair in pairs if all(map(math.isfinite, pair))]
    opening = f"Spearman between R10@1 and {what} over {len(defined)} models"
    if len(defined) < 4 or any(len(set(side)) == 1 for side in zip(*defined, strict=True)):
        return f"{opening}: undefined."
    rho = spearmanr(*zip(*defined, strict=True))[0]
    if math.isclose(abs(rho), 1):
        one_in = math.factorial(len(defined)) // 2
        return f"{opening}: {rho:z.2f}, which has no interval. Chance gives 1 or -1 one time in {one_in:,}."
    margin = norm.ppf(0.975) * math.sqrt((1 + rho**2 / 2) / (len(defined) - 3))
    low, high = math.tanh(math.atanh(rho) - margin), math.tanh(math.atanh(rho) + margin)
    return f"{opening}: {rho:z.2f} [{low:z.2f}, {high:z.2f}]."
