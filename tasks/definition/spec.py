"""The keys of a task file. docs/task-files.md is their manual; `rejoinder tasks schema` exports them."""

from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema, model_validator
from pydantic_core import PydanticCustomError

from ..abilities import ModelKind
from ..errors import suggest
from ..sources import name_key
from .document import Document
from .explaining import explained

SurprisalMeasure = Literal["total", "mean", "max", "var", "relative", "relative_total"]
SURPRISAL_MEASURES: tuple[str, ...] = get_args(SurprisalMeasure)
BaselineMeasure = Literal["length", "mean_rating", "median_rating"]
BASELINE_MEASURES: tuple[str, ...] = get_args(BaselineMeasure)
SentenceScore = Literal["sentence_total", "sentence_mean"]
SENTENCE_SCORES: tuple[str, ...] = get_args(SentenceScore)
MERGED_BY_NAME = ("conditions", "regions", "metrics")
"""Under `extends`, these keys are merged entry by entry. Any other is replaced whole."""
KEYED_METRICS = ("holds", "mean", "top", "contrast")
"""The kinds of metric that have a key of their own. The others are named by `compute`."""


def _shorthand(expand: Callable[[Any], Any], written_as: Any) -> BeforeValidator:
    return BeforeValidator(expand, json_schema_input_type=written_as)


def _number(value: Any) -> Any:
    if not isinstance(value, str) or "/" not in value:
        return value
    try:
        return float(Fraction(value))
    except (ValueError, ArithmeticError):
        return value


def _text_as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _text_as(key: str) -> Callable[[Any], Any]:
    """Plain text in place of a section stands for this key of it."""

    def expand(value: Any) -> Any:
        return {key: value} if isinstance(value, str) else value

    return expand


# Rejoinder reads every scalar as text, but an editor that checks the schema sees YAML's numbers and booleans.
Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Texts = Annotated[list[Text], _shorthand(_text_as_list, Text | list[Text])]
_Fraction = Annotated[str, Field(pattern=r"^-?\d+/\d+$")]
Number = Annotated[float, Field(allow_inf_nan=False), _shorthand(_number, float | _Fraction)]
Count = Annotated[int, Field(ge=1)]


def problem(cause: str, key: str | None = None) -> PydanticCustomError:
    return PydanticCustomError("task", "{cause}", {"key": key, "cause": cause})


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key, value in given.items():
            if key not in cls.model_fields:
                hint = "Put a space after the colon." if ":" in key else suggest(key, cls.model_fields)
                raise problem(f"unknown key '{key}'. {hint}", key)
            if value is None:
                raise problem(f"'{key}' has no value. Give it one (indented, if on the next line), or remove it.", key)
        return given

    def _exactly_one(self, *keys: str) -> None:
        given = [key for key in keys if getattr(self, key)]
        advice = f"give exactly one of {', '.join(keys)}"
        if not given:
            raise problem(f"{advice}.")
        if len(given) > 1:
            raise problem(f"{advice} (here: {' and '.join(given)}).", given[-1])


class Data(Section):
    source: str | None = None
    """A file, relative to the task file, or the name of a built-in source."""
    hub: str | None = None
    """A dataset on the Hugging Face Hub."""
    config: Text | None = None
    split: Text | None = None
    revision: Text | None = None
    sheet: Text | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: Count | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self._exactly_one("source", "hub")
        origin = "hub" if self.hub else "source"
        for key in sorted(self.model_fields_set - {"source", "hub"}):
            applies_to = "hub" if key in ("config", "split", "revision") else "source"
            if applies_to != origin:
                raise problem(f"'{key}' does not apply to a {origin}.", key)
        return self


class Dialogues(Section):
    """Turn a transcript, a row per line, into rows with `id`, `context` and `response`."""

    conversation: str = "conversation"
    speaker: str = "speaker"
    text: str = "text"
    context_turns: Count = 3
    response_words: tuple[Count, Count] = (1, 30)
    spoken: bool = False
    """Lower case, and no punctuation but apostrophes."""


class Sample(Section):
    items: Count
    seed: int = 0


class Negatives(Section):
    """Wrong responses. They add the factor `candidate`, with the levels `true`, `negative1`, ..."""

    sample: Count | None = None
    """Draw this many from the responses of other clusters."""
    given: Texts = []
    """Templates. A list-valued cell gives one negative for each member."""
    seed: int = 0

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self._exactly_one("sample", "given")
        return self


class Ratings(Section):
    columns: Texts = []
    """Each cell holds a number or a list of numbers, or labels."""
    rater: str | None = None
    """The column that names the rater, where the sheet has a row for each."""
    aggregate: Literal["mean", "median"] = "mean"
    scale: tuple[Number, Number] | None = None
    """The lowest and highest rating. Anything outside is refused."""
    counts: dict[str, Number] = {}
    """In place of `columns`: for each column that counts the people who gave one rating, that rating."""
    labels: dict[str, Number] = {}
    """The rating that each label stands for."""
    missing: Texts = []
    """Labels that are no rating."""
    fewest: Count | None = None
    """Leave out the items that have a text with fewer ratings."""

    @model_validator(mode="after")
    def _columns_once(self) -> Self:
        self._exactly_one("columns", "counts")
        if self.counts and (self.rater or self.labels or self.missing):
            raise problem("`counts` cannot go with `rater`, `labels` or `missing`.", "counts")
        if len(set(map(name_key, self.columns))) < len(self.columns):
            raise problem("a column is listed twice, so its ratings would count double.", "columns")
        return self


def _rating_columns(value: Any) -> Any:
    return value if isinstance(value, dict) else {"columns": value}


class Method(Section):
    measure: Literal[SentenceScore, SurprisalMeasure] | None = None
    slot: str | None = None
    """The factor, region or column whose tokens are scored."""
    per_token: bool = False
    optional: bool = False
    """A text in which the slot is absent or empty scores 0. Otherwise that is an error."""

    @model_validator(mode="after")
    def _one_method(self) -> Self:
        self._exactly_one("measure", "slot")
        for key in ("per_token", "optional"):
            if getattr(self, key) and not self.slot:
                raise problem(f"'{key}' goes with 'slot'.", key)
        return self

    @property
    def is_per_token(self) -> bool:
        return self.per_token or self.measure == "sentence_mean"


_WrittenMethod = Literal[SentenceScore, SurprisalMeasure] | Method
_Method = Annotated[Method, _shorthand(_text_as("measure"), _WrittenMethod)]


class Scoring(Section):
    causal: _Method
    masked: _Method

    def method(self, model: ModelKind) -> Method:
        return self.masked if model.is_masked else self.causal


def _for_both_kinds(value: Any) -> Any:
    if isinstance(value, dict) and ("causal" in value or "masked" in value):
        return value
    return {"causal": value, "masked": value}


class Probe(Section):
    """Classify each token's last-layer state. Tokens in none of the `classes` are a class of their own."""

    classes: Annotated[dict[str, Texts], Field(min_length=1)]
    """For each class, the factors, regions or columns that make it up."""
    hidden_units: Annotated[int, Field(ge=1, le=4096)] = 50
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.3
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0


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
    measure: Literal[SurprisalMeasure, BaselineMeasure, "total_logprob", "mean_alone"] | None = None
    """Use this in place of the task's score. Less surprising, shorter or better rated counts as higher."""
    raw: bool = False
    """Keep the measure's own sign, so that surprisal correlates negatively with plausibility."""
    per_item: bool = False
    """Correlate within each item, then average."""
    by: Annotated[list[Texts], _shorthand(_text_as_list, str | list[Texts])] = []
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

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self._exactly_one(*KEYED_METRICS, "compute")
        return self

    @property
    def kind(self) -> str:
        return self.compute or next(key for key in KEYED_METRICS if getattr(self, key))


def _levels(value: Any) -> Any:
    if value and isinstance(value, list):
        if not all(isinstance(level, str) for level in value) or len(set(value)) < len(value):
            raise problem("list each level once, as plain text; or write `name: text` for each, with no dash.")
        return {level: level for level in value}
    if not value or not isinstance(value, str | dict):
        raise problem("give the factor's levels, as in [short, long], or the column that holds them: '{{length}}'.")
    if isinstance(value, str):
        return value
    for level, text in value.items():
        if not isinstance(text, str):
            raise problem(f"the level '{level}' needs a text. Write '' for none; quote text with a comma in it.", level)
    return value


Factor = Annotated[str | dict[str, str], _shorthand(_levels, str | list[Text] | dict[str, Text])]


class TaskSpec(Section):
    """A Rejoinder task."""

    extends: str | None = None
    """A task file or built-in task to take the other keys from."""
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")] | None = None
    """Letters, digits, `_`, `-` and `.`. The file's name by default."""
    version: Count = 1
    description: Text = ""
    example: Text = ""
    """A stimulus that may be shown in public."""
    citation: Text = ""
    licence: Text = ""
    corpus: Text = ""
    """The corpus that the stimuli come from, which a model may have been trained on."""
    ranked: bool = True
    """False for a control, where higher is not better."""
    data: Annotated[Data, _shorthand(_text_as("source"), str | Data)] | None = None
    dialogues: Dialogues | None = None
    item: str | None = None
    """The column that names the item. By default each row is one."""
    cluster: str | None = None
    """The column whose values count as independent. By default the item or, with `dialogues`, the conversation."""
    sample: Sample | None = None
    text: str | None = None
    """The sentence, with {{name}} for a column, factor or region."""
    context: Texts | None = None
    """The turns before the response."""
    context_turns: Count | None = None
    """Keep only the last so many turns."""
    response: str | None = None
    regions: dict[str, Text] = {}
    """Named stretches of text, for use as {{name}}."""
    conditions: dict[str, Factor] = {}
    """Factors, which are crossed."""
    negatives: Negatives | None = None
    correct: dict[str, Texts] = {}
    """The levels or cell values that mark an item's right candidates."""
    ratings: Annotated[Ratings, _shorthand(_rating_columns, Texts | Ratings)] | None = None
    score: Annotated[Scoring, _shorthand(_for_both_kinds, _WrittenMethod | Scoring)] | None = None
    probe: Probe | None = None
    metrics: dict[str, MetricSpec] = {}
    start_token: Annotated[Text, Field(min_length=1)] | None = None
    """What a causal model reads before each text: `auto`, `none`, or a text of your own."""
    where: dict[str, Texts] = {}
    """Use only the rows with these cell values."""

    @property
    def rates_whole_items(self) -> bool:
        """A contrast has one value for an item, so there the ratings are the item's and not a single text's."""
        return any(metric.contrast for metric in self.metrics.values())

    @model_validator(mode="after")
    def _start_token_as_meant(self) -> Self:
        # "None" would otherwise be put in front of every text as a word.
        meant = (self.start_token or "").strip().lower()
        if meant in ("auto", "none") and meant != self.start_token:
            raise problem(f"write `start_token: {meant}`, in lower case.", "start_token")
        if meant in ("true", "false", "yes", "no", "on", "off", "null", "bos", "eos"):
            raise problem(f"the word '{meant}' itself would be put in front. Write auto or none.", "start_token")
        return self

    @property
    def headline(self) -> str:
        """The metric that is marked so, or else the first."""
        marked = [name for name, metric in self.metrics.items() if metric.headline]
        return marked[0] if marked else next(iter(self.metrics))

    @property
    def items_are_row_numbers(self) -> bool:
        return not (self.item or self.dialogues)

    def resolved(self) -> dict[str, Any]:
        """The keys as JSON, with what the task extends filled in."""
        return self.model_dump(mode="json", exclude={"extends"}, exclude_defaults=True)


def _equal_weights(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value, 1)
    return value


Weight = Annotated[Number, Field(ge=0)]


class SuiteSpec(Section):
    tasks: Annotated[Texts, Field(min_length=1)]
    """Built-in tasks' and suites' names, and task files relative to this one."""
    description: Text = ""
    note: Text = ""
    """Shown with the suite's results."""
    overall: Annotated[dict[str, Weight], _shorthand(_equal_weights, list[str] | dict[str, Weight])] = {}
    """The tasks whose headlines make the overall score: a list, or a weight for each."""
    families: dict[str, Annotated[dict[str, Weight], _shorthand(_equal_weights, list[str] | dict[str, Weight])]] = {}
    """In place of `overall`: groups of tasks that each count the same, with their tasks as in `overall`."""


S = TypeVar("S", bound=Section)


def validated(model: type[S], document: Document) -> S:
    try:
        return model.model_validate(document.content)
    except ValidationError as failure:
        error = failure.errors()[0]
    raise explained(error, document)
