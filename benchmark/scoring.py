"""From tasks and a model to the scores table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from rejoinder.model_adapters import Description, ModelError, Request, RequestError, Score
from rejoinder.tasks import DECIMALS, Record, Stimulus, Task, queries, record

from .scorer import Scorer


class Scored(NamedTuple):
    """A row of each for every stimulus."""

    records: list[Record]
    tokens: list[dict[str, Any]]


def why_not_applicable(task: Task, model: Description) -> str | None:
    if task.spec.response:
        if not model.scores_tokens and not task.metrics[task.headline].applies_to([{}]):
            return f"its headline needs token surprisals, and a {model.kind} model gives one score for a pair"
    elif not model.scores_sentences:
        return f"it needs a sentence's tokens, and a {model.kind} model scores only a response in context"
    elif task.spec.probe and model.engine == "custom":
        return "it needs token states, which an adapter of your own does not give"
    return None


def requests_for(task: Task, stimulus: Stimulus, model: Description) -> list[Request]:
    if task.spec.probe:
        return []
    asked = queries(stimulus, task.method(model.kind))
    return [Request(*query) for query in (asked if model.scores_tokens else asked[:1])]


def all_requests(tasks: Sequence[Task], model: Description) -> list[Request]:
    """Pooled, so that the adapter can share work between tasks."""
    return [request for task in tasks for s in task.stimuli for request in requests_for(task, s, model)]


@contextmanager
def naming_the_item(tasks: Sequence[Task], scorer: Scorer) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        for task in tasks:
            for stimulus in task.stimuli:
                asked = requests_for(task, stimulus, scorer.description)
                if error.request in asked or (not asked and error.request.text == stimulus.text):
                    place = f"{task.name}, item {stimulus.item} {'.'.join(stimulus.condition)}".rstrip()
                    raise ModelError(f"Cannot score {place}: {error}.") from None
        raise


def tabulate_scores(
    task: Task, stimuli: Sequence[Stimulus], model: Description, scores: Mapping[Request, Score]
) -> Scored:
    scored = Scored([], [])
    for stimulus in stimuli:
        answers = [scores[request] for request in requests_for(task, stimulus, model)]
        own = answers[0]
        if own.value is None:
            row = record(task.method(model.kind), [answer.logprobs for answer in answers])
        else:
            row = {"score": round(own.value, DECIMALS)}
        flaws = {"unknown_tokens": own.unknown_tokens, "truncated_tokens": own.truncated_tokens}
        scored.records.append(row | {name: count for name, count in flaws.items() if count})
        scored.tokens.append({"logprobs": [round(value, 5) for value in own.logprobs], "offsets": own.offsets})
    return scored


def score_stimuli(task: Task, stimuli: Sequence[Stimulus], scorer: Scorer) -> list[Record]:
    """The records of some of a task's stimuli. Not for a probe, which needs them all."""
    with naming_the_item([task], scorer):
        scores = scorer.score(request for s in stimuli for request in requests_for(task, s, scorer.description))
    return tabulate_scores(task, stimuli, scorer.description, scores).records
