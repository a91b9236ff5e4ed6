"""From tasks and a model to the table of scores. Each kind of task makes its own requests and its own records."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rejoinder.model_adapters import ModelError, Request, RequestError, Score
from rejoinder.tasks import ModelKind, Record, ScoreTable, Stimulus, Task

from .cached_model import CachedModel, Watcher


def all_requests(tasks: Sequence[Task], model: ModelKind) -> list[Request]:
    """Each of them once."""
    asked = (request for task in tasks for stimulus in task.stimuli for request in task.kind.requests(stimulus, model))
    return list(dict.fromkeys(asked))


def score_tables(tasks: Sequence[Task], model: CachedModel, watch: Watcher | None = None) -> dict[str, ScoreTable]:
    """The tasks are scored together, so that the adapter can share work between them."""
    with naming_the_item(tasks, model):
        scores = model.score(all_requests(tasks, model.abilities), watch)

        def ask(requests: Iterable[Request]) -> Mapping[Request, Score]:
            scores.update(model.score([request for request in requests if request not in scores], watch))
            return scores

        return {task.name: task.kind.score_table(task.stimuli, model.abilities, ask) for task in tasks}


def score_stimuli(task: Task, stimuli: Sequence[Stimulus], model: CachedModel) -> list[Record]:
    """The records of some of a task's stimuli."""
    scored = list(stimuli)
    if any(request.span for stimulus in stimuli for request in task.kind.requests(stimulus, model.abilities)):
        # A slot may have to be widened as far as those of its item's other conditions.
        items = {stimulus.item for stimulus in stimuli}
        scored = [stimulus for stimulus in task.all_stimuli if stimulus.item in items]
    with naming_the_item([task], model):
        records = task.kind.score_table(scored, model.abilities, model.score).records
    record_of = {(own.item, own.condition): record for own, record in zip(scored, records, strict=True)}
    return [record_of[stimulus.item, stimulus.condition] for stimulus in stimuli]


def start_text(task: Task, model: CachedModel) -> str | None:
    """What is put before the task's texts, with "" for nothing. None if that is not ours to say."""
    requests = (request for stimulus in task.stimuli for request in task.kind.requests(stimulus, model.abilities))
    return model.description.start_before(next(requests, Request("", (0, 0))))


def start_in_words(start: str) -> str:
    return repr(start) if start else "no start token"


@contextmanager
def naming_the_item(tasks: Sequence[Task], model: CachedModel) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        for task in tasks:
            for stimulus in task.stimuli:
                if error.request in task.kind.requests(stimulus, model.abilities):
                    raise ModelError(f"Cannot score {task.place(stimulus)}: {error}.") from None
        raise
