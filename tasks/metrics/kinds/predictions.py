"""Accuracy as SyntaxGym counts it."""

import math
from collections.abc import Iterator, Sequence

from ...definition.document import Mistake
from ...definition.spec import TaskSpec
from ...stimuli.design import unknown_name
from ..measures import Record
from ..metric import Finding, ItemMean
from ..prediction import Outcome, Prediction, Term
from ..statistics import Scale
from .formulas import summed


class Predictions(ItemMean):
    """The share of items for which every prediction holds. A prediction is about surprisals in bits."""

    key = "predictions"
    scale = Scale.SHARE
    options = ()
    ranks_stimuli = False
    combines_regions = True

    @classmethod
    def check_definition(cls, name: str, task: TaskSpec) -> None:
        super().check_definition(name, task)
        if not task.scored_regions:
            raise Mistake(("metrics", name), "`predictions` needs a list of slots, as in `score: {slot: [1, 2]}`.")

    @property
    def formula_text(self) -> str:
        return " and ".join(" ".join(formula.split()) for formula in self.spec.predictions)

    def prepare(self) -> None:
        key = (*self.place, self.key)
        self._prediction = Prediction(self.spec.predictions, key)
        conditions = list(dict.fromkeys(".".join(stimulus.condition[:-1]) for stimulus in self.stimuli))
        self._regions: dict[Term, list[str]] = {}
        for term in self._prediction.terms:
            if term.condition not in conditions:
                raise unknown_name(key, term.condition, "condition", conditions)
            regions = self.task.scored_regions
            if term.region is not None:
                regions = [region for region in regions if region.partition("_")[0] == str(term.region)]
                if len(regions) != 1:
                    cause = f"region {term.region} needs one slot named {term.region}, or {term.region}_ and more."
                    raise Mistake(key, cause)
            self._regions[term] = regions

    def check_item(self, members: Sequence[int], hint: str) -> None:
        item = self.stimuli[members[0]].item
        try:
            named = self._named_stimuli(members)
        except KeyError as missing:
            raise Mistake(self.place, f"item {item} lacks the condition {missing}{hint}") from None
        scoring = self.task.score
        takes_means = scoring and (scoring.causal.per_token or scoring.masked.per_token)
        if takes_means and not all(self.stimuli[index].spans for parts in named for index in parts):
            raise Mistake(self.place, f"item {item} has an empty region, which has no mean. Score sums instead.")

    def _named_stimuli(self, members: Sequence[int]) -> list[list[int]]:
        """For each term, the stimuli to add up."""
        index_of = {".".join(self.stimuli[index].condition): index for index in members}
        named = []
        for term, regions in self._regions.items():
            named.append([index_of[f"{term.condition}.{region}"] for region in regions])
        return named

    def _outcome(self, records: Sequence[Record], items: dict[str, list[int]]) -> Outcome:
        named = [parts for members in items.values() for parts in self._named_stimuli(members)]
        bits = -self.scores(records, [index for parts in named for index in parts]) / math.log(2)
        return self._prediction.outcome(summed(bits, named).reshape(len(items), -1))

    def item_values(self, records: Sequence[Record], indices: Sequence[int]) -> tuple[dict[str, float], int]:
        items = self.items(indices)
        outcome = self._outcome(records, items)
        return dict(zip(items, outcome.holds.astype(float).tolist(), strict=True)), int(outcome.tied.sum())

    def order_of_findings(self) -> str:
        return "First come the items where the predictions fail most."

    def findings(self, records: Sequence[Record]) -> Iterator[Finding]:
        items = self.items(self.indices)
        outcome = self._outcome(records, items)
        for item, holds, margin in zip(items, outcome.holds.tolist(), outcome.margin.tolist(), strict=True):
            verdict = "Holds" if holds else "Fails"
            yield Finding(item, (float(holds), margin), f"{verdict} by {abs(margin):.3g} bits")
