"""The keys of a metric."""

# ruff: noqa: RUF012 (pydantic copies a mutable default, and ruff cannot see that a Section is its model)

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from ..measures import MEASURES, Measure
from ..sources import name_key
from .section import Count, Number, Section, Text, Texts, problem, shorthand, text_as_list

if TYPE_CHECKING:
    MeasureName = str
else:
    MeasureName = Literal[*(name for name, measure in MEASURES.items() if measure.for_metrics)]

KEYED_METRICS = ("holds", "mean", "top", "contrast", "predictions", "regression")
"""The kinds of metric that have a key of their own. The others are named by `compute`."""


class Regression(Section):
    """The baseline has each word's length and position, its frequency and the `controls`."""

    outcome: str
    """The column to predict, such as a reading time. A word whose cell is empty is read, but not predicted."""
    language: str | None = None
    """A code such as `en`, for word frequencies from wordfreq."""
    controls: Texts = []
    """Columns of further numbers, such as log frequencies of your own."""
    spillover: Annotated[int, Field(ge=0, le=10)] = 1
    """How many earlier words also count, with their surprisal, length, frequency and controls."""

    @model_validator(mode="after")
    def _sound_baseline(self) -> Self:
        if not self.language and not self.controls:
            raise problem("the baseline needs word frequency. Give `language`, or name its column under `controls`.")
        if name_key(self.outcome) in map(name_key, self.controls):
            raise problem("the outcome cannot be a control too.", "controls")
        return self


class MetricSpec(Section):
    holds: str | None = None
    """A comparison of conditions. The metric is the share of items for which it holds."""
    mean: str | None = None
    """A formula over conditions. The metric is its mean over the items."""
    top: Count | None = None
    """The share of items whose best k candidates hold as many correct ones as they can."""
    compute: str | None = None
    """Any other kind of metric, by its name."""
    where: dict[str, Texts] = {}
    """Use only the stimuli with these levels or cell values."""
    measure: MeasureName | None = None
    """Use this in place of the task's score. Less surprising, shorter or better rated counts as higher."""
    raw: bool = False
    """Keep the measure's own sign, so that surprisal correlates negatively with plausibility."""
    per_item: bool = False
    """Correlate within each item, then average."""
    by: Annotated[list[Texts], shorthand(text_as_list, str | list[Texts])] = []
    """Columns to break the metric down by. An inner list crosses them."""
    headline: bool = False
    chance: Number | None = None
    human: Text | None = None
    """What people do: a number, another metric's name, or a few words."""
    description: Text = ""
    contrast: str | None = None
    """A formula over conditions. The metric is its Spearman correlation with the items' ratings."""
    average_over: Texts = []
    """Factors to average the scores over. The formula's conditions leave them out."""
    blind: str | None = None
    """The metric that is this one's baseline for a model that cannot see the context."""
    human_basis: Literal["measured", "predicted"] | None = None
    """Whether the number or the words in `human` were measured on people, or are what a theory predicts."""
    human_source: Text = ""
    """Where `human` comes from, or why there is none."""
    predictions: Texts = []
    """Formulas in SyntaxGym's notation. The metric is the share of items for which they all hold."""
    regression: Regression | None = None
    """With `words`: the held-out log-likelihood of a column that surprisal adds to a linear regression."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self._exactly_one(*KEYED_METRICS, "compute")
        return self

    @property
    def kind(self) -> str:
        return self.compute or next(key for key in KEYED_METRICS if getattr(self, key))

    @property
    def measured(self) -> Measure | None:
        return MEASURES[self.measure] if self.measure else None
