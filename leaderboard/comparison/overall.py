"""An overall score as the paired test takes it."""

from collections.abc import Mapping

from rejoinder.tasks import Jackknife, Term, weighted_sum


def spread_of_sum(terms: Mapping[str, Term], spreads: Mapping[str, Jackknife]) -> Jackknife:
    """Both mappings are by task name."""
    parts = [(term.weight, spreads[name]) for name, term in terms.items()]
    return weighted_sum(parts, sum(term.offset for term in terms.values()))
