"""Exact tests for two runs that differ on few clusters, or by the same amount wherever they differ.

Student's t is too sure of such differences. If the runs are equally good, each cluster on which they differ was as
likely to go the other way, and the exact p is the share of those outcomes that end with a lead as large as this one.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_CLUSTERS_TO_FLIP = 12
_ROUNDING_NOISE = 1e-13
_SAME_SIZE = 1e-9

Floats = NDArray[np.float64]


class Discordance(NamedTuple):
    """Each array has a number for each pair of runs."""

    sizes: Floats
    """How far apart the runs are, with a column for each cluster."""
    clusters: NDArray[np.intp]
    """On how many clusters they differ."""
    total: Floats
    lead: Floats
    """How far apart they end, once differences in opposite directions have cancelled."""
    is_even: NDArray[np.bool_]
    """True if they differ by the same amount wherever they differ."""

    @classmethod
    def of(cls, gaps: Floats) -> "Discordance":
        """`gaps` has a row for each pair of runs: one's parts minus the other's."""
        sizes = np.abs(gaps)
        clusters = np.count_nonzero(sizes > _ROUNDING_NOISE, axis=1)
        total = sizes.sum(1)
        is_even = (clusters > 0) & (clusters * sizes.max(1) <= total * (1 + _SAME_SIZE))
        return cls(sizes, clusters, total, np.abs(gaps.sum(1)), is_even)

    def losses(self) -> Floats:
        """Where `is_even`, on how many clusters the leading run is behind."""
        with np.errstate(all="ignore"):
            return np.asarray(np.round(self.clusters * (1 - self.lead / self.total) / 2))


def lowest_p(found: Discordance, *, is_additive: bool) -> Floats:
    """The exact p where it is called for. Elsewhere, how often one run wins all the clusters that differ by luck."""
    from scipy.special import betainc

    p = 0.5 ** (found.clusters - 1.0)
    if is_additive:
        even = found.is_even
        losses = found.losses()[even]
        p[even] = 2 * betainc(found.clusters[even] - losses, losses + 1, 0.5)
        most = min(_MOST_CLUSTERS_TO_FLIP, found.sizes.shape[1] - 1)
        sparse = ~even & (found.clusters > 0) & (found.clusters <= most)
        if sparse.any():
            largest = np.partition(found.sizes[sparse], -most, axis=1)[:, -most:]
            to_reach = found.lead[sparse] - _SAME_SIZE * found.total[sparse]
            p[sparse] = np.mean(np.abs(largest @ _signs(most)) >= to_reach[:, None], axis=1)
    return np.asarray(np.minimum(p, 1))


@cache
def _signs(clusters: int) -> Floats:
    """A column for each way that the clusters could have gone. Of two mirror images, one will do."""
    return np.array([(1.0, *rest) for rest in product((1.0, -1.0), repeat=clusters - 1)]).T
