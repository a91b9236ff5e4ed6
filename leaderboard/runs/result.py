"""The format of `result.json`. A later field needs a default, or a step in `migration.py`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from rejoinder.tasks import MODEL_KINDS, ModelKind

FORMAT_VERSION: Literal[3] = 3
NOISE_CEILING = "noise ceiling"

_MOST_OUTSIDE = 0.5

Count = Annotated[int, Field(ge=0)]


class ResultError(ValueError):
    """A result cannot be used. The message names the cause and the way out."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)


class Estimate(_Part):
    value: float | None
    """None where it is undefined, as is a correlation with constant scores."""
    ci: tuple[float, float] | None
    """The 95% interval over the task's clusters."""
    n: Count
    ties: Count = 0
    """The items whose credit a tie decided."""
    few_clusters: Count | None = None
    """The number of clusters, if they are too few for the interval to be trusted."""
    p: float | None = None
    """Two-sided, against chance or else 0. It is under 0.05 just where `ci` excludes that value."""


class MetricResult(Estimate):
    chance: float | None = None
    human: float | str | None = None
    human_is_ceiling: bool = False
    """True if `human` is the raters' noise ceiling, and no score of people's."""
    blind: float | None = None
    """The same model's figure when it cannot see the context."""
    baseline: bool = False
    """True if the metric does not depend on the model's scores."""
    by: dict[str, dict[str, Estimate]] = {}
    revision: Annotated[int, Field(ge=1)] = 1
    """Of the code of this kind of metric."""

    @property
    def people(self) -> str:
        """`human` as a reader is shown it."""
        if not isinstance(self.human, float):
            return self.human or ""
        return f"{NOISE_CEILING} {self.human:z.3f}" if self.human_is_ceiling else f"{self.human:z.3f}"


class Overall(Estimate):
    weights: dict[str, Annotated[float, Field(gt=0)]]
    """By task."""
    interval_method: str


class EarlierRun(_Part):
    created: str
    scoring_revision: int = 1
    libraries: dict[str, str]


class AnswerTally(_Part):
    """How well a model's answers to a task's prompts fitted the options."""

    prompts: Count
    """One for each question in each order."""
    outside: float
    """The mean probability, or share of the sampled answers, that went to no option."""
    unanswered: Count
    """Prompts on which no option got any."""
    unlisted: Count
    """Times that an option's label was not among the tokens that a server listed, and so counted as 0."""


class TaskResult(_Part):
    version: int
    hash: str
    """Of all that decides the figures, given the scores."""
    scoring_hash: str
    """Of all that decides the scores, given the model."""
    wrong_contexts_hash: str | None = None
    """Of the wrong contexts that the responses were also scored after, if any."""
    data_hashes: dict[str, str]
    file: str | None = None
    """The task file, relative to the run's folder, unless the task is built in."""
    definition: dict[str, Any] | None = None
    """The task file's keys, with what it extends filled in. It may be unknown for a task that is not at hand."""
    interval_method: str
    figures_revision: int = 1
    """Of the definitions that the figures follow."""
    headline: str
    items: Count
    partial: bool
    """True if `limit` left items out."""
    truncated_stimuli: Count
    """Stimuli that were cut to fit the model: in their oldest context, or in a response that is embedded alone."""
    unknown_tokens: Count
    straddling_tokens: Count = 0
    """Scored tokens that reach beyond their slot or response."""
    start_token: str | None = None
    """What a causal model read before each text, with "" for nothing."""
    answers: AnswerTally | None = None
    """Of a task with a prompt."""
    metrics: dict[str, MetricResult]
    carried_from: EarlierRun | None = None
    """In an entry that a later run was added to: the run that these scores are from."""

    @property
    def headline_value(self) -> float | None:
        return self.metrics[self.headline].value

    @property
    def is_mostly_outside(self) -> bool:
        """Its figures then rest on answers that the model would seldom give, so it is neither ranked nor compared."""
        return self.answers is not None and self.answers.outside > _MOST_OUTSIDE

    @property
    def answer_doubts(self) -> list[str]:
        """A clause for each way in which the answers to the task's prompts are in doubt."""
        tally = self.answers
        doubts = []
        if tally and self.is_mostly_outside:
            doubts.append(f"most of an answer ({tally.outside:.0%}) went to no option")
        if tally and tally.unanswered:
            doubts.append(f"{tally.unanswered:,} of {tally.prompts:,} prompts got no answer that fitted an option")
        if tally and tally.unlisted:
            doubts.append(
                f"{tally.unlisted:,} labels were not among the tokens that the server listed, and counted as 0"
            )
        return doubts


class ModelRecord(_Part):
    id: str
    commit: str | None
    weights_hash: str | None
    """Of a folder's or a loaded model's weights, config and tokenizer."""
    base: str | None = None
    """What a PEFT adapter was applied to: `id@commit`, or a hash."""
    kind: str
    architecture: str
    parameters: Count
    dtype: str
    device: str
    engine: str
    options: dict[str, str]
    lacks: list[str] = []
    """What a model of this kind usually gives, and this one's adapter does not."""
    asks_as_chat: bool = False
    """True if prompts went through a chat template, though dialogues did not."""
    why_lacking: str = ""
    """A clause that explains `lacks`, such as what a server did not give."""
    start_tokens: dict[str, str] = {}
    """Of a causal model: what `auto` comes to, and what a `sentence` gets if no start token is set."""
    warnings: list[str] = []
    """What loading the model warned of."""
    training: dict[str, Any] | None = None
    """The recipe, data hashes and `corpus` of a checkpoint from `rejoinder train`."""
    signature: str | None = None
    """Of a served model: a hash of its address, its names and its answers. None if it could not be told from others."""

    @property
    def checkpoint(self) -> str | None:
        return self.commit or self.weights_hash

    @property
    def is_served(self) -> bool:
        """Such a model is known only by its name, and nothing pins its weights."""
        return self.engine == "served"

    @property
    def abilities(self) -> ModelKind:
        if self.kind not in MODEL_KINDS:
            raise ResultError(f"Rejoinder knows no model kind '{self.kind}'. It takes: {', '.join(MODEL_KINDS)}.")
        return MODEL_KINDS[self.kind].without(self.lacks, self.why_lacking)


class Result(_Part):
    """One model's run."""

    format_version: Literal[3]
    created: str
    model: ModelRecord
    suite: str | None
    limit: int | None
    partial: bool
    tasks: dict[str, TaskResult]
    not_applicable: dict[str, str]
    """The tasks that this kind of model cannot do, each with the reason. Of the suite `all`, also those with an item
    that this very model cannot score."""
    notes: list[str]
    libraries: dict[str, str]
    items_sha256: str
    """Of `items.jsonl`."""
    overall: Annotated[dict[str, Overall], Field(max_length=100)] = {}
    """By `SUITE` or `SUITE.FAMILY`: each overall score that a suite states, if the model did all of its tasks."""
    has_own_suite: bool = False
    """True if a suite file of the user's was run, whose note is the user's too."""
    scoring_revision: int = 1
    """Of the code that scored. It rises with every correction that changes some model's scores."""
    key: str | None = None
    """Of all that went into this run. A run with the same key need not be made again."""

    def revision_of(self, task: str) -> int:
        """The scoring revision of one task's scores, which in an entry may be from an earlier run."""
        earlier = self.tasks[task].carried_from
        return earlier.scoring_revision if earlier else self.scoring_revision

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


def result_schema() -> dict[str, Any]:
    """What `result.schema.json` holds."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Result.model_json_schema()}
