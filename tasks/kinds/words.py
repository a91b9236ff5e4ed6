"""Tasks whose observations are the words of running texts."""

from collections.abc import Iterator, Sequence
from math import fsum, isnan

from rejoinder.model_adapters.requests import WORD_BOUNDARY, Reading, Request, Score
from rejoinder.model_adapters.words import share_out

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.scoring_keys import Method, Words
from ..definition.spec import TaskSpec
from ..metrics.formula import Floats
from ..metrics.measures import Record, rounded
from ..sources import name_key
from ..stimuli.stimulus import Stimulus
from ..stimuli.template import Span
from ..stimuli.words import WordStimulus
from .base import Ask, Columns, Rule, TaskKind, TextTask

_KEYS_OF_OTHER_KINDS = (
    *("text", "context", "context_turns", "response", "dialogues", "regions", "conditions"),
    *("negatives", "correct", "ratings", "score", "probe", "prompt"),
)
# The word-boundary correction subtracts one float32 from another.
_SLACK = 1e-4


class WordTask(TextTask):
    needs = (Ability.NEXT_TOKENS,)
    counts = ("tokens", "word_boundary")
    optional_fields = ("word_boundary",)
    libraries = ("scikit-learn", "wordfreq")

    def __init__(self, spec: TaskSpec, settings: Words) -> None:
        TaskKind.__init__(self, spec)
        for key in _KEYS_OF_OTHER_KINDS:
            if getattr(spec, key):
                raise Mistake((key,), f"`{key}` does not go with `words`, where each row is one word. Remove it.")
        if not spec.item:
            raise Mistake(("words",), "`item` must name the column that says which text each word belongs to.")
        if settings.word_boundary and settings.joiner != " ":
            raise Mistake(("words", "word_boundary"), "the correction is for words with a space between them.")
        for name, metric in spec.metrics.items():
            if not metric.regression:
                raise Mistake(("metrics", name), "the metrics of a task with `words` are regressions.")
        self.settings = settings

    def method(self, model: ModelKind) -> Method:
        return Method(measure="sentence_total")

    def marked_names(self) -> dict[str, Key]:
        return {}

    def columns(self) -> Iterator[tuple[str, Key]]:
        yield name_key(self.settings.word), ("words", "word")
        if self.settings.order:
            yield name_key(self.settings.order), ("words", "order")
        for name, metric in self.spec.metrics.items():
            if metric.regression:
                for column in (metric.regression.outcome, *metric.regression.controls):
                    yield name_key(column), ("metrics", name, "regression")

    def requests(self, stimulus: Stimulus, model: ModelKind) -> tuple[Request, ...]:
        """The word's whole text, as a response to nothing, so that any adapter scores the first word too."""
        reading = Reading(word_boundary=self.settings.correction)
        return (Request(_word(stimulus).passage.text, context=(), start_token=self.start_token, reading=reading),)

    def answers(self, stimuli: Sequence[Stimulus], model: ModelKind, ask: Ask) -> list[list[Score]]:
        """Each word's own share of its text's score."""
        requests = {word.passage: self.requests(word, model)[0] for word in map(_word, stimuli)}
        scores = ask(requests.values())
        shares = {passage: word_scores(passage.spans, scores[request]) for passage, request in requests.items()}
        return [[shares[word.passage][word.words_before]] for word in map(_word, stimuli)]

    def record(self, stimulus: Stimulus, answers: Sequence[Score], model: ModelKind) -> dict[str, float]:
        """A word with no tokens has no surprisal."""
        logprobs = answers[0].logprobs
        score = rounded(fsum(logprobs), logprobs) if logprobs else 0.0
        return {"score": score, "tokens": len(logprobs), "word_boundary": int(answers[0].method == WORD_BOUNDARY)}

    def total_logprob(self, record: Record, model: ModelKind) -> float:
        return record["score"]

    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[Floats, ...]:
        """None, since the words of a text share one request."""
        return ()

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", "tokens")

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        yield "a word with no tokens has a score", (columns["tokens"] > 0) | (columns["score"] == 0)
        yield "'score' is a log-probability above zero", columns["score"] <= _SLACK

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        return "log-probability of the word"

    def explanation(self) -> Iterator[str]:
        yield f"An item's words are joined by {self.settings.joiner!r}, and a causal model scores each in that text"
        states = {True: "on", False: "off", None: "on, if the model can give it"}
        yield f"The word-boundary correction is {states[self.settings.correction]}"


def word_scores(words: Sequence[Span], score: Score) -> list[Score]:
    """Each word's tokens, with offsets within the word. A word whose first token nothing predicts has none.

    The text's unknown tokens are counted at its first word, since a score does not say where they are.
    """
    scores: list[Score] = []
    for (start, end), (tokens, straddling) in zip(words, share_out(words, score.offsets), strict=True):
        if any(isnan(score.logprobs[token]) for token in tokens):
            tokens = []
        offsets = [score.offsets[token] for token in tokens]
        scores.append(
            Score(
                [score.logprobs[token] for token in tokens],
                [(min(max(low, start), end) - start, min(max(high, start), end) - start) for low, high in offsets],
                unknown_tokens=0 if scores else score.unknown_tokens,
                straddling_tokens=straddling,
                entropies=[score.entropies[token] for token in tokens] if score.entropies else (),
                predictions=[score.predictions[token] for token in tokens] if score.predictions else (),
                method=score.method,
            )
        )
    return scores


def _word(stimulus: Stimulus) -> WordStimulus:
    assert isinstance(stimulus, WordStimulus)
    return stimulus
