"""The keys that say how a text is scored: `score`, `probe` and `words`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..abilities import ModelKind
from ..measures import MEASURES, Values
from ..sources import name_key
from .section import Section, Texts, problem, shorthand, text_as

if TYPE_CHECKING:
    ScoreName = str
else:
    ScoreName = Literal[*(name for name, measure in MEASURES.items() if measure.for_scores)]


class Method(Section):
    measure: ScoreName | None = None
    slot: str | list[str] | None = None
    """The factor, region or column whose tokens are scored. A list of them adds the factor `region`."""
    per_token: bool = False
    optional: bool = False
    """A text in which the slot is absent or empty scores 0. Otherwise that is an error."""

    @model_validator(mode="after")
    def _one_method(self) -> Self:
        self._exactly_one("measure", "slot")
        for key in ("per_token", "optional"):
            if getattr(self, key) and not self.slot:
                raise problem(f"'{key}' goes with 'slot'.", key)
        if len(set(self.slots)) < len(self.slots):
            raise problem("a slot is listed twice. Keep one.", "slot")
        return self

    @property
    def slots(self) -> list[str]:
        written = [self.slot] if isinstance(self.slot, str) else self.slot
        return [name_key(slot) for slot in written or ()]

    @property
    def regions(self) -> list[str]:
        """The slots, if they are written as a list."""
        return self.slots if isinstance(self.slot, list) else []

    @property
    def may_be_empty(self) -> bool:
        return self.optional or bool(self.regions)

    @property
    def is_per_token(self) -> bool:
        return self.per_token or self.measure == "sentence_mean"

    def is_a_mean_under(self, measure: str | None) -> bool:
        """Whether a metric with this `measure` reads a mean over tokens."""
        return measure == "sentence_mean" or (self.is_per_token and measure != "total_logprob")

    @property
    def stores_logprob(self) -> bool:
        """True for a sentence's measure from which its log-probability cannot be read back."""
        return self.measure not in (None, "sentence_total", "sentence_mean")

    def logprob_in(self, values: Values) -> Any:
        """The total log-probability of a sentence or a slot, from what is stored of it."""
        if self.stores_logprob:
            return values["total_logprob"]
        return values["score"] * values["tokens"] if self.is_per_token else values["score"]


_WrittenMethod = ScoreName | Method
_Method = Annotated[Method, shorthand(text_as("measure"), _WrittenMethod)]


class Scoring(Section):
    causal: _Method
    masked: _Method

    @model_validator(mode="after")
    def _same_regions(self) -> Self:
        if self.causal.regions != self.masked.regions:
            raise problem("a list of slots must be the same for causal and masked models.", "masked")
        return self

    def method(self, model: ModelKind) -> Method:
        return self.masked if model.is_masked else self.causal


def _for_both_kinds(value: Any) -> Any:
    if isinstance(value, dict) and ("causal" in value or "masked" in value):
        return value
    return {"causal": value, "masked": value}


WrittenScoring = Annotated[Scoring, shorthand(_for_both_kinds, _WrittenMethod | Scoring)]


class Probe(Section):
    """Classify each token's last-layer state. Tokens in none of the `classes` are a class of their own."""

    classes: Annotated[dict[str, Texts], Field(min_length=1)]
    """For each class, the factors, regions or columns that make it up."""
    hidden_units: Annotated[int, Field(ge=1, le=4096)] = 50
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.3
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0


class Words(Section):
    """Each row is a word. An item's words are joined into one text, and each is scored in it."""

    word: str
    """The column of the words."""
    order: str | None = None
    """The column that numbers an item's words. By default they are in the order of the rows."""
    joiner: str = " "
    word_boundary: bool | None = None
    """Count the space after a word as part of it, and not that before it. By default, where this is defined."""

    @property
    def correction(self) -> bool | None:
        """None leaves it to what the model can give."""
        return self.word_boundary if self.joiner == " " else False
