"""Metrics that put each item's conditions through a formula."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import ClassVar

import numpy as np

from ...definition.document import Mistake
from ...definition.spec import REGION
from ...errors import TaskError, suggest
from ...sources import name_key
from ...stimuli.building import Stimulus
from ...stimuli.design import unknown_name
from ..bounds import ANY
from ..formula import TIE, Floats, Formula
from ..measures import DECIMALS, Record
from ..metric import Finding, ItemMean
from ..statistics import Scale, Statistic

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def _levels(stimulus: Stimulus, positions: Sequence[int]) -> tuple[str, ...]:
    return tuple([stimulus.condition[position] for position in positions])


def summed(scores: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    """The sum of each group's scores. `scores` has one for each member of each group, in order."""
    sizes = np.array([len(group) for group in groups])
    return np.add.reduceat(scores, np.cumsum(sizes) - sizes)


class OfConditions(ItemMean):
    is_claim: ClassVar[bool]
    options = ("measure", "average_over")
    requires: ClassVar[tuple[tuple[str, ...], ...]] = (("score", "prompt"),)
    ranks_stimuli = False
    combines_regions = True

    @property
    def formula_text(self) -> str:
        return str(getattr(self.spec, self.key))

    @property
    def compared_factors(self) -> list[str]:
        """Those in which the conditions of the formula differ."""
        known = {levels for stimulus in self.whole.stimuli for levels in self._names(stimulus)}
        named = [levels for levels in known if ".".join(levels) in self.formula.conditions]
        # A sum of regions has one level fewer.
        columns = zip(self._kept, *named, strict=False)
        return [self.factors[position] for position, *levels in columns if len(set(levels)) > 1]

    def prepare(self) -> None:
        averaged = [name_key(factor) for factor in self.spec.average_over]
        for factor in averaged:
            if factor not in self.factors:
                raise unknown_name((*self.place, "average_over"), factor, "factor", self.factors)
        self._kept = [position for position, factor in enumerate(self.factors) if factor not in averaged]
        self._averaged = [position for position, factor in enumerate(self.factors) if factor in averaged]
        used = [self.stimuli[index] for index in self.indices]
        self._averaged_levels = sorted({_levels(stimulus, self._averaged) for stimulus in used})
        conditions = list(dict.fromkeys(".".join(_levels(stimulus, self._kept)) for stimulus in self.stimuli))
        has_regions = bool(self.task.scored_regions) and REGION not in averaged
        self._sums_regions = has_regions and len(self._kept) > 1
        """True if a condition may leave out the region, and so stand for the sum of its regions."""
        sums = []
        if self._sums_regions:
            sums = list(dict.fromkeys(".".join(_levels(stimulus, self._kept[:-1])) for stimulus in self.stimuli))
        conditions += [name for name in sums if name not in conditions]
        key = (*self.place, self.key)
        self.formula = Formula(self.formula_text, key, is_claim=self.is_claim, known=conditions)
        cause = self._unknown_condition(conditions) or self._ambiguity(conditions) or self._sum_of_means(sums)
        if cause:
            raise Mistake(key, cause)
        self.formula.check_logs(self.score_bounds)

    def _unknown_condition(self, conditions: list[str]) -> str | None:
        if not self._kept:
            return "a formula compares conditions, and this task has no `conditions`."
        if len(conditions) < len({levels for stimulus in self.stimuli for levels in self._names(stimulus)}):
            return "dots in the levels' names make two conditions read alike. Rename the levels."
        for named in self.formula.conditions:
            if named in conditions:
                continue
            reordered = [name for name in conditions if sorted(name.split(".")) == sorted(named.split("."))]
            advice = suggest(reordered[0] if reordered else named, conditions)
            if re.search(r"[^\w.]", "".join(conditions)):
                advice += " Put one with a hyphen or other sign in quotes."
            pattern = ".".join(self.factors[position] for position in self._kept)
            return f"there is no condition '{named}'. Conditions are written {pattern}. {advice}"
        return None

    def _ambiguity(self, conditions: list[str]) -> str | None:
        unquoted = _QUOTED.sub("", self.formula_text.casefold())
        for name in conditions:
            if re.search(r"\w[-+*/]\w", name) and name in unquoted:
                return f"{name} is a condition and a calculation. Write '{name}', or put spaces in it."
        for number in self.formula.numbers:
            if number in conditions:
                longer = f"{number}0" if "." in number else f"{number}.0"
                return f"{number} is a number and a condition. Write '{number}' or, for the number, {longer}."
        return None

    def _sum_of_means(self, sums: list[str]) -> str | None:
        scoring = self.task.score
        if not scoring or self.spec.measure or not (scoring.causal.per_token or scoring.masked.per_token):
            return None
        for named in self.formula.conditions:
            if named in sums:
                return f"'{named}' would add up its regions' means. Name a region, or add `measure: total_logprob`."
        return None

    def _names(self, stimulus: Stimulus) -> list[tuple[str, ...]]:
        """The levels of each condition that the stimulus counts for."""
        levels = _levels(stimulus, self._kept)
        return [levels, levels[:-1]] if self._sums_regions else [levels]

    def check_item(self, members: Sequence[int], hint: str) -> None:
        try:
            self._named_stimuli(members)
        except KeyError as missing:
            item = self.stimuli[members[0]].item
            raise Mistake(self.place, f"item {item} lacks the condition {missing}{hint}") from None

    def _named_stimuli(self, members: Sequence[int]) -> list[list[int]]:
        """For each condition of the formula, at each of the levels that are averaged over, the stimuli to add up."""
        parts: dict[tuple[str, tuple[str, ...]], list[int]] = {}
        for index in members:
            stimulus = self.stimuli[index]
            for name in self._names(stimulus):
                parts.setdefault((".".join(name), _levels(stimulus, self._averaged)), []).append(index)
        named = []
        for condition in self.formula.conditions:
            for levels in self._averaged_levels:
                if (condition, levels) not in parts:
                    raise KeyError(f"{condition} at {'.'.join(levels)}" if levels else condition)
                named.append(parts[condition, levels])
        return named

    def _table(self, records: Sequence[Record], items: dict[str, list[int]]) -> Floats:
        """A row for each item, and a column for each condition that the formula names."""
        named = [parts for members in items.values() for parts in self._named_stimuli(members)]
        shape = (len(items), len(self.formula.conditions), len(self._averaged_levels))
        scores = self.measured(records, [index for parts in named for index in parts])
        return np.asarray(summed(scores, named).reshape(shape).mean(axis=2))

    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        items = self.items(indices)
        tie = TIE
        if self.multiplies_by_tokens:
            # Each stored mean is rounded, and its token count multiplies that error.
            longest = max(records[index]["tokens"] for index in indices)
            tie = len(self.formula.conditions) * longest * 10**-DECIMALS
        table = self._table(records, items)
        # Its options' scores of 0 are no answer, and must not pass for one.
        is_answered = np.array([not self._lacks_an_answer(records, members) for members in items.values()])
        if refusal := self.formula.refusal(table[is_answered]):
            row, cause = refusal
            raise TaskError(f"The metric '{self.name}', item {list(compress(items, is_answered))[row]}: {cause}")
        values, ties = self.formula.evaluate(table, tie)
        values[~is_answered] = 0.0 if self.is_claim else math.nan
        return dict(zip(items, values.tolist(), strict=True)), ties

    def _lacks_an_answer(self, records: Sequence[Record], members: Sequence[int]) -> bool:
        asked = ((self.stimuli[index].question, records[index]) for index in members)
        return any(question and record.get("unanswered") == len(question.showings) for question, record in asked)


class Mean(OfConditions):
    """The formula's mean over the items."""

    key = "mean"
    scale = Scale.NUMBER
    is_claim = False

    def compute(self, records: Sequence[Record], indices: Sequence[int]) -> Statistic:
        bounds = self.formula.bounds(self.score_bounds)
        # It is made of shares if it is bounded whatever the scores, as a comparison is, or compares answers' shares.
        counts = math.isfinite(self.formula.bounds(ANY).width)
        compares_answers = self.task.prompt and bounds.low >= -1 and bounds.high <= 1
        scale = Scale.SHARE if (counts or compares_answers) and bounds.width else Scale.NUMBER
        return replace(super().compute(records, indices), scale=scale, bounds=bounds)

    @property
    def null_value(self) -> float | None:
        if self.spec.chance is None and self.formula.is_a_difference:
            return 0.0
        return self.spec.chance


class Holds(OfConditions):
    """The share of items for which a comparison is true."""

    key = "holds"
    scale = Scale.SHARE
    is_claim = True

    @property
    def only_orders(self) -> bool:
        return self.formula.only_orders and not self._sums_regions

    def order_of_findings(self) -> str:
        return f"First come the items where {self.formula_text} fails most."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        items = self.items(self.indices)
        values, _ = self.item_values(records, self.indices)
        margins = self.formula.margins(self._table(records, items))
        for item, margin in zip(items, margins.tolist(), strict=True):
            credit = values[item]
            if not math.isfinite(credit):
                yield Finding(item, (math.inf,), "Undefined")
            elif 0 < credit < 1:
                yield Finding(item, (credit, 0.0), "Tied")
            else:
                outcome = "Holds" if credit else "Fails"
                yield Finding(item, (credit, margin), f"{outcome} by {abs(margin):.3g}")
