"""The keys of a task file. docs/task-reference.md is their manual; `rejoinder tasks schema` exports them."""

# ruff: noqa: RUF012 (pydantic copies a mutable default, and ruff cannot see that a Section is its model)

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from rejoinder.model_adapters.requests import is_mistaken_start

from ..measures import Of
from .data_keys import Join, Ratings, Source
from .metric_keys import MetricSpec
from .privacy import without_participants
from .scoring_keys import Probe, Words, WrittenScoring
from .section import Count, Section, Text, Texts, problem, shorthand, text_as, text_as_list

MERGED_BY_NAME = ("conditions", "regions", "metrics", "tables")
"""Under `extends`, these keys are merged entry by entry. Any other is replaced whole."""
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
    corpus: Text | list[Text] = ""
    """The corpus, or the corpora, that the stimuli come from, which a model may have been trained on."""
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
    score: WrittenScoring | None = None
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
    def corpora(self) -> list[str]:
        return [name for name in text_as_list(self.corpus) if name]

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
        if self.start_token and is_mistaken_start(self.start_token):
            cause = f"the word '{self.start_token}' itself would be put in front. Write auto or none, in lower case."
            raise problem(cause, "start_token")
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
