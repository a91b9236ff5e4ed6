"""The keys of a task file. docs/task-reference.md is their manual; `rejoinder tasks schema` exports them."""

# ruff: noqa: RUF012 (pydantic copies a mutable default, and ruff cannot see that a Section is its model)

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, ValidationError, model_validator

from ..abilities import ModelKind
from ..measures import MEASURES, Measure, Of, Values
from ..sources import name_key
from .data_keys import Join, Ratings, Source
from .document import Document
from .explaining import explained
from .privacy import without_participants
from .section import Count, Number, Text, Texts, problem, shorthand, text_as, text_as_list
from .section import Section as Section

if TYPE_CHECKING:
    ScoreName = str
    MeasureName = str
else:
    ScoreName = Literal[*(name for name, measure in MEASURES.items() if measure.for_scores)]
    MeasureName = Literal[*(name for name, measure in MEASURES.items() if measure.for_metrics)]

MERGED_BY_NAME = ("conditions", "regions", "metrics", "tables")
"""Under `extends`, these keys are merged entry by entry. Any other is replaced whole."""
KEYED_METRICS = ("holds", "mean", "top", "contrast", "predictions", "regression")
"""The kinds of metric that have a key of their own. The others are named by `compute`."""
REGION = "region"
"""The last factor of a task that scores a list of slots."""
OPTION = "option"
"""The last factor of a task with a prompt."""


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


def _rating_columns(value: Any) -> Any:
    return value if isinstance(value, dict) else {"columns": value}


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


def _options(value: Any) -> Any:
    if isinstance(value, list) and any(isinstance(text, str) and "{{" in text for text in value):
        value = {str(number): text for number, text in enumerate(value, 1)}
    if not value or not isinstance(value, str | list | dict):
        raise problem("give the options, as in [Yes, No], or the column that lists them: '{{choices}}'.")
    return _levels(value)


OptionTexts = Annotated[str | dict[str, str], shorthand(_options, str | list[Text] | dict[str, Text])]
Factor = Annotated[str | dict[str, str], shorthand(_levels, str | list[Text] | dict[str, Text])]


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
    data: Source | None = None
    tables: dict[str, Source] = {}
    """Further tables for `prepare`, by the names that it uses."""
    prepare: Annotated[str, Field(min_length=1)] | None = None
    """One DuckDB SELECT over `data` and the `tables`. Its rows are the task's."""
    dialogues: Dialogues | None = None
    item: str | list[str] | None = None
    """The column, or the columns, that name the item. By default each row is one."""
    cluster: str | list[str] | None = None
    """The column whose values count as independent. By default the item, its context or its conversation."""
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
    ratings: Annotated[Ratings, shorthand(_rating_columns, Texts | Ratings)] | None = None
    score: Annotated[Scoring, shorthand(_for_both_kinds, _WrittenMethod | Scoring)] | None = None
    probe: Probe | None = None
    metrics: dict[str, MetricSpec] = {}
    start_token: Annotated[Text, Field(min_length=1)] | None = None
    """What a causal model reads before each text: `auto`, the default; `none`; `if_needed`; or a text of your own."""
    where: dict[str, Texts] = {}
    """Use only the rows with these cell values."""
    join: Join | None = None
    recode: dict[str, dict[str, Text]] = {}
    """For a column, the value to read in place of each of these."""
    words: Annotated[Words, shorthand(text_as("word"), str | Words)] | None = None
    prompt: str | None = None
    """What the model is asked, with {{options}} where they are listed. It keeps its blank lines and braces."""
    options: OptionTexts | None = None
    """The possible answers: a list, a text for each name, or a cell that lists them. They add the factor `option`."""
    option_labels: Literal["numbers", "letters", "texts"] = "numbers"
    """What the model answers with."""
    option_orders: Literal["rotated", "reversed", "fixed"] = "rotated"
    """Ask once with each option in first place, once forwards and once backwards, or only as written."""
    same_items_as: str | None = None
    """The name of a task that reads the probabilities of these items. A report sets the two side by side."""
    bare_labels: bool = False
    """Count only an option's label as it stands, and neither its text nor the label with punctuation fused on."""
    language: str | None = None
    """A code such as `en`, for the word frequencies of `score: slor`."""
    speakers: Texts = []
    """Two labels, as in [A, B]. Each turn is written as `label: text` on a line, and the response is the second's."""
    turn_words: Count | None = None
    """Cut long turns: each turn of the context keeps its last so many words, and the response its first."""

    @property
    def scored_regions(self) -> list[str]:
        """The levels of the factor `region`, which a list of slots adds."""
        return self.score.causal.regions if self.score else []

    @property
    def has_wrong_contexts(self) -> bool:
        return any(metric.measured and metric.measured.of is Of.WRONG_CONTEXT for metric in self.metrics.values())

    @property
    def rates_whole_items(self) -> bool:
        """A contrast has one value for an item, so there the ratings are the item's and not a single text's."""
        return any(metric.contrast for metric in self.metrics.values())

    @model_validator(mode="after")
    def _start_token_as_meant(self) -> Self:
        # "None" would otherwise be put in front of every text as a word.
        meant = (self.start_token or "").strip().lower()
        if meant in ("auto", "none", "if_needed") and meant != self.start_token:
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
        """The keys as JSON, with what the task extends filled in, and less what may name participants."""
        keys = self.model_dump(mode="json", exclude={"extends"}, exclude_defaults=True)
        return without_participants(keys, self.ratings)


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
    overall: Annotated[dict[str, Weight], shorthand(_equal_weights, list[str] | dict[str, Weight])] = {}
    """The tasks whose headlines make the overall score: a list, or a weight for each."""
    families: dict[str, Annotated[dict[str, Weight], shorthand(_equal_weights, list[str] | dict[str, Weight])]] = {}
    """In place of `overall`: groups of tasks that each count the same, with their tasks as in `overall`."""


S = TypeVar("S", bound=Section)


def validated(model: type[S], document: Document) -> S:
    try:
        return model.model_validate(document.content)
    except ValidationError as failure:
        error = failure.errors()[0]
    raise explained(error, document)
