"""How much word surprisal helps to predict what people did at each word, such as how long they took."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...definition.document import Mistake
from ...seeded import shuffled
from ...sources import name_key
from ...stimuli.stimulus import Stimulus
from ...stimuli.words import WordStimulus
from .. import statistics
from ..formula import Floats
from ..frequencies import zipf_frequency
from ..measures import Record
from ..metric import Finding, Metric
from ..statistics import Scale, Statistic

_FOLDS = 10


class _Observation(NamedTuple):
    """What is known of a word without a model. NaN stands for what is missing."""

    outcome: float
    position: int
    controls: list[float]
    """Length, frequency and the task's own controls. They spill over as surprisal does."""


class LikelihoodGain(Metric):
    """The held-out log-likelihood, in nats a word, that surprisal adds to a linear regression on the controls."""

    key = "regression"
    scale = Scale.NUMBER
    options = ()
    requires = (("words",),)
    ranks_stimuli = False

    def prepare(self) -> None:
        assert self.spec.regression
        self._settings = self.spec.regression
        self._observations = {(word.item, word.condition): self._observed(word) for word in self.stimuli}
        measured = [index for index in self.indices if math.isfinite(self._observation(index).outcome)]
        if len({self.stimuli[index].cluster_key for index in measured}) < 2:
            cause = (
                f"'{self._settings.outcome}' needs values in two or more items or clusters, so that one is held out."
            )
            raise Mistake(self.place, cause)
        if len({self._observation(index).outcome for index in measured}) < 2:
            raise Mistake(self.place, f"'{self._settings.outcome}' is the same for every word.")

    def _observed(self, word: Stimulus) -> _Observation:
        assert isinstance(word, WordStimulus)
        for column in (self._settings.outcome, *self._settings.controls):
            if name_key(column) not in word.row:
                raise Mistake(self.place, f"there is no column '{column}'.")
        controls = [float(len(word.text)), *map(word.number_in, self._settings.controls)]
        if self._settings.language:
            controls.append(self._frequency(word.text, self._settings.language))
        return _Observation(word.number_in(self._settings.outcome), word.words_before, controls)

    def _frequency(self, word: str, language: str) -> float:
        try:
            return zipf_frequency(word, language)
        except LookupError as error:
            raise Mistake(
                (*self.place, "regression"),
                f"{error}. Give a code such as en or de, or name a column of log frequencies under `controls`.",
            ) from None

    def _observation(self, index: int) -> _Observation:
        stimulus = self.stimuli[index]
        return self._observations[stimulus.item, stimulus.condition]

    def data_read(self) -> list[object]:
        return [sorted(self._observations.items())]

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        """A breakdown averages the gains of the one regression on all the metric's words."""
        gains = self._gains(records)
        counted = [index for index in indices if index in gains]
        return self.over_stimuli(counted, statistics.mean(np.array([gains[index] for index in counted])))

    def _gains(self, records: Sequence[Record]) -> dict[int, float]:
        """For each word that has all its values, and whose predecessors have theirs. Empty if those are too few."""
        lags = range(self._settings.spillover + 1)
        rows = {}
        for index in self.indices:
            own = self._observation(index)
            if own.position < self._settings.spillover:
                continue
            controls = [value for lag in lags for value in self._observation(index - lag).controls]
            row = [own.outcome, own.position, *controls, *(_surprisal(records[index - lag]) for lag in lags)]
            if all(map(math.isfinite, row)):
                rows[index] = row
        if not rows:
            return {}
        table = np.array(list(rows.values()))
        outcomes, predictors = table[:, 0], table[:, 1:]
        folds = _folds([self.stimuli[index].cluster_key for index in rows])
        if len(rows) - np.bincount(folds).max() <= table.shape[1]:
            return {}
        with_surprisal = _held_out_logliks(predictors, outcomes, folds)
        without = _held_out_logliks(predictors[:, : -len(lags)], outcomes, folds)
        return dict(zip(rows, (with_surprisal - without).tolist(), strict=True))

    @property
    def formula_text(self) -> str:
        return f"held-out log-likelihood of {self._settings.outcome} that surprisal adds, in nats a word"

    def order_of_findings(self) -> str:
        return f"First come the texts in which surprisal helps least to predict {self._settings.outcome}."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        gains = self._gains(records)
        for item, members in self.items(list(gains)).items():
            gain = math.fsum(gains[index] for index in members) / len(members)
            if math.isfinite(gain):
                yield Finding(item, (gain,), f"Gain {gain:z.3g} nats a word, over {len(members):,} words")


def _surprisal(record: Record) -> float:
    return -record["score"] if record["tokens"] else math.nan


def _folds(clusters: Sequence[str]) -> NDArray[np.intp]:
    """Whole clusters are dealt out, so that no word is predicted from its own text."""
    fold_of = {cluster: turn % _FOLDS for turn, cluster in enumerate(shuffled(set(clusters), "fold"))}
    return np.array([fold_of[cluster] for cluster in clusters], dtype=np.intp)


def _held_out_logliks(predictors: Floats, outcomes: Floats, folds: NDArray[np.intp]) -> Floats:
    """Each outcome's normal log-density, with the coefficients and the variance fitted to the other folds."""
    from scipy.stats import norm
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    logliks = np.empty(len(outcomes))
    for fold in np.unique(folds):
        held_out = folds == fold
        # Scaled, or the solver would take a column of small numbers beside one of large numbers for noise.
        fitted = make_pipeline(StandardScaler(), LinearRegression()).fit(predictors[~held_out], outcomes[~held_out])
        errors = outcomes - fitted.predict(predictors)
        logliks[held_out] = norm.logpdf(errors[held_out], scale=np.sqrt(np.mean(errors[~held_out] ** 2)))
    return logliks
