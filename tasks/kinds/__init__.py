"""The kinds of task. Each says what it needs of a model, what it asks, and what a stimulus's record holds."""

from ..definition.document import Mistake
from ..definition.spec import TaskSpec
from .base import FLAWS, Columns, ScoredTask, ScoreTable, TaskKind, TextTask
from .probe import ProbeTask
from .prompt import KEYS_OF_A_PROMPT, PromptTask
from .response import ResponseTask
from .sentence import SentenceTask
from .words import WordTask, word_scores

__all__ = ["FLAWS", "Columns", "ScoreTable", "ScoredTask", "TaskKind", "TextTask", "kind_of_task", "word_scores"]


def kind_of_task(spec: TaskSpec) -> TaskKind:
    """The kind that a definition's keys ask for. Keys that do not fit it are a `Mistake`."""
    if not spec.prompt:
        for key in spec.model_fields_set.intersection(KEYS_OF_A_PROMPT):
            raise Mistake((key,), f"`{key}` goes with `prompt`.")
    if not spec.response:
        for key in ("speakers", "turn_words"):
            if getattr(spec, key):
                raise Mistake((key,), f"`{key}` goes with `context` and `response`.")
    if spec.words:
        return WordTask(spec, spec.words)
    if spec.prompt:
        return PromptTask(spec)
    if bool(spec.text) == bool(spec.response):
        raise Mistake(
            ("response",),
            "give either `text`, for a sentence, or `context` and `response`, for a dialogue, or a `prompt`.",
        )
    together = "`context` and `response` go together, in place of `text`."
    if spec.response:
        if not spec.context:
            raise Mistake(("response",), together)
        return ResponseTask(spec)
    if spec.context or spec.context_turns:
        raise Mistake(("context" if spec.context else "context_turns",), together)
    if spec.probe and not spec.score:
        return ProbeTask(spec, spec.probe)
    return SentenceTask(spec)
