"""From tasks and a model to the table of scores."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from rejoinder.model_adapters import ModelError, Request, RequestError, Score
from rejoinder.tasks import FLAWS, ModelKind, Record, ScoredTask, Stimulus, Task, WordTask

from .cached_model import CachedModel, Setting
from .start_tokens import start_of
from .word_scores import scores_of_words


class ScoreTable(NamedTuple):
    """For each stimulus, its line of `items.jsonl` and of `tokens.jsonl`."""

    records: list[Record]
    tokens: list[dict[str, Any]]


def requests_for(task: Task, stimulus: Stimulus, model: ModelKind) -> list[Request]:
    if not isinstance(task.kind, ScoredTask):
        return []
    return [Request(*query) for query in task.kind.queries(stimulus, model)]


def all_requests(tasks: Sequence[Task], model: ModelKind) -> list[Request]:
    return [request for task in tasks for stimulus in task.stimuli for request in requests_for(task, stimulus, model)]


def by_start(tasks: Sequence[Task], model: CachedModel) -> dict[Setting, list[Task]]:
    """Tasks with the same start token are scored together, so that the adapter can share work between them."""
    groups: dict[Setting, list[Task]] = {}
    for task in tasks:
        groups.setdefault(start_of(task, model), []).append(task)
    return groups


@contextmanager
def naming_the_item(tasks: Sequence[Task], model: CachedModel) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        for task in tasks:
            for stimulus in task.stimuli:
                asked = requests_for(task, stimulus, model.abilities)
                if error.request in asked or (not asked and error.request.text == stimulus.text):
                    raise ModelError(f"Cannot score {task.place(stimulus)}: {error}.") from None
        raise


def tabulate_scores(
    kind: ScoredTask, stimuli: Sequence[Stimulus], model: ModelKind, scores: Mapping[Request, Score]
) -> ScoreTable:
    table = ScoreTable([], [])
    if isinstance(kind, WordTask):
        all_answers = [[share] for share in scores_of_words(stimuli, scores)]
    else:
        all_answers = [[scores[Request(*query)] for query in kind.queries(stimulus, model)] for stimulus in stimuli]
    for stimulus, answers in zip(stimuli, all_answers, strict=True):
        own = answers[0] if answers else Score((), ())
        flaws = {name: getattr(own, name) for name in FLAWS if getattr(own, name)}
        table.records.append(kind.record_of(stimulus, answers, model) | flaws)
        table.tokens.append({"logprobs": [round(value, 5) for value in own.logprobs], "offsets": own.offsets})
    return table


def score_stimuli(task: Task, stimuli: Sequence[Stimulus], model: CachedModel) -> list[Record]:
    """The records of some of a task's stimuli."""
    if not isinstance(task.kind, ScoredTask):
        raise ModelError(f"{task.name} has no scores of single stimuli.")
    abilities = model.abilities
    with naming_the_item([task], model):
        requests = [request for stimulus in stimuli for request in requests_for(task, stimulus, abilities)]
        scores = model.score(requests, start=start_of(task, model))
    return tabulate_scores(task.kind, stimuli, abilities, scores).records
