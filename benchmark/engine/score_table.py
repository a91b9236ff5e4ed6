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


class Refusals:
    """Why tasks were left out. Unless they `may_be_left_out`, an item that the model cannot score ends the run."""

    def __init__(self, model: CachedModel, *, may_be_left_out: bool) -> None:
        self._model, self._may_be_left_out = model, may_be_left_out
        self.reasons: dict[str, str] = {}

    def others_of(self, tasks: Sequence[Task]) -> list[Task]:
        """Those that are not refused before the model runs, as they are for a text that is too long."""
        for task in tasks if self._may_be_left_out else ():
            with self.noted_for(task):
                self._model.adapter.plan(all_requests([task], self._model.abilities))
        return [task for task in tasks if task.name not in self.reasons]

    @contextmanager
    def noted_for(self, task: Task) -> Iterator[None]:
        with naming_the_item([task], self._model):
            try:
                yield
            except RequestError as error:
                if not self._may_be_left_out:
                    raise
                place = _place_of(error.request, [task], self._model) or task.name
                self.reasons[task.name] = f"this model cannot score {place}: {error}"


def score_tables(
    tasks: Sequence[Task], model: CachedModel, refusals: Refusals, watch: Watcher | None = None
) -> dict[str, ScoreTable]:
    """The tasks are scored together, so that the adapter can share work between them."""
    tasks = refusals.others_of(tasks)
    with naming_the_item(tasks, model):
        scores = model.score(all_requests(tasks, model.abilities), watch)

    def ask(requests: Iterable[Request]) -> Mapping[Request, Score]:
        scores.update(model.score([request for request in requests if request not in scores], watch))
        return scores

    tables = {}
    for task in tasks:
        with refusals.noted_for(task):
            tables[task.name] = task.kind.score_table(task.stimuli, model.abilities, ask)
    return tables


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
        place = _place_of(error.request, tasks, model)
        if place is None:
            raise
        raise ModelError(f"Cannot score {place}: {error}.") from None


def _place_of(request: Request, tasks: Sequence[Task], model: CachedModel) -> str | None:
    for task in tasks:
        for stimulus in task.stimuli:
            if request in task.kind.requests(stimulus, model.abilities):
                return task.place(stimulus)
    return None
