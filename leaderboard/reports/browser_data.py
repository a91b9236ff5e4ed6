"""What the item browser needs of a task, packed so that the largest suite still makes a small file."""

import base64
import gzip
import json
from typing import Any, NamedTuple

from rejoinder.model_adapters.requests import Request
from rejoinder.model_adapters.spans import plain_text
from rejoinder.model_adapters.words import words_of
from rejoinder.tasks import MEASURES, OfAnswers, ScoredTask, Stimulus, Task, by_item
from rejoinder.tasks.measures import WRONG_SCORE
from rejoinder.tasks.metrics.kinds.formulas import OfConditions

from ..runs.files import Line
from .plain_words import contrast_in_words
from .rating_scale import RatingScale
from .sections import ScoredRun, TaskSection, correct_candidates, ratings, worst_first


class _Piece(NamedTuple):
    """A token, or the tokens that share a character."""

    start: int
    end: int
    surprisal: float


def packed_items(section: TaskSection, task: Task) -> str:
    """JSON, gzipped, in base64, which also keeps any markup in a stimulus away from the HTML parser."""
    metric = task.metrics[task.headline]
    items, counted = by_item(task.stimuli), set(metric.indices)
    numbers = {item: number for number, item in enumerate(items)}
    turns = [_turns(task, stimulus) for stimulus in task.stimuli]
    contexts = {context: number for number, context in enumerate(dict.fromkeys(turns))}
    is_rated = task.spec.ratings and not task.spec.prompt
    content = {
        "items": list(items.items()),
        "contexts": list(contexts),
        "context": [contexts[context] for context in turns],
        "text": [stimulus.text for stimulus in task.stimuli],
        "speaker": task.spec.speakers[-1] if task.spec.speakers else None,
        "isAsked": bool(task.spec.prompt),
        "isRunningText": bool(task.spec.words),
        "alike": _alike(task),
        "explanation": _explanation(task),
        "condition": [".".join(stimulus.condition) for stimulus in task.stimuli],
        "correct": correct_candidates(task),
        "counted": [index in counted for index in range(len(task.stimuli))],
        "rating": ratings(task) if is_rated else None,
        "chosen": peoples_shares(task),
        "sortByScore": metric.ranks_stimuli,
        "runs": [_run(task, entry, numbers) for entry in section.entries],
    }
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()


def score_name(task: Task, entry: ScoredRun) -> str:
    """What `ScoredRun.scores` holds for the headline. A probe's stimuli have no score."""
    if not isinstance(task.kind, ScoredTask):
        return ""
    return task.kind.score_name(entry.model, task.spec.metrics[task.headline].measure)


def peoples_shares(task: Task) -> list[float] | None:
    """For each option of a prompt, the share of people who chose it."""
    for metric in task.metrics.values():
        if isinstance(metric, OfAnswers) and metric.reads_ratings:
            return metric.peoples_shares()
    return None


def _turns(task: Task, stimulus: Stimulus) -> str:
    """The context as a language model reads it, with any speakers' labels."""
    written = plain_text(Request(stimulus.text, context=stimulus.context, speakers=tuple(task.spec.speakers)))
    return written.text[: written.shift].rpartition("\n")[0]


def _alike(task: Task) -> list[int]:
    """A number for each stimulus. Those of an item that share it differ only in what the headline compares."""
    headline = task.metrics[task.headline]
    compared = (isinstance(headline, OfConditions) and headline.compared_factors) or task.factors
    kept = [position for position, factor in enumerate(task.factors) if factor not in compared]
    numbers: dict[tuple[str, ...], int] = {}
    return [numbers.setdefault(tuple(s.condition[position] for position in kept), len(numbers)) for s in task.stimuli]


def _explanation(task: Task) -> str:
    sentences = [contrast_in_words(task.spec)]
    # The options of a right-or-wrong question are on no scale.
    if task.spec.ratings and not (task.spec.prompt and task.spec.correct):
        sentences.append(RatingScale.of(task.spec).sentence)
    if peoples_shares(task):
        sentences.append("Beside each option is the share of people who chose it.")
    return " ".join(filter(None, sentences))


def _run(task: Task, entry: ScoredRun, numbers: dict[str, int]) -> dict[str, Any]:
    rule, findings = worst_first(task, entry)
    score = score_name(task, entry)
    return {
        "label": entry.label,
        "rule": rule,
        "scoring": f"Score: {score}; higher is more expected." if score else "",
        "order": [(numbers[finding.item], finding.summary, finding.focus) for finding in findings],
        "ordered": sum(bool(finding.agreement) for finding in findings),
        "terms": _terms(task, entry),
        "score": _scores(task, entry) if score else None,
        "wrong": _after_wrong_contexts(task, entry),
        "tokens": entry.tokens and [_words(s.text, line) for s, line in zip(task.stimuli, entry.tokens, strict=True)],
    }


def _scores(task: Task, entry: ScoredRun) -> list[float | None]:
    """None for a region or a word of which nothing was scored."""
    scores = zip(entry.scores(task.metrics[task.headline]), entry.records, strict=True)
    return [None if record.get("tokens") == 0 else score for score, record in scores]


def _after_wrong_contexts(task: Task, entry: ScoredRun) -> list[float] | None:
    """They are in the task's own score, so they cannot stand beside another measure."""
    if WRONG_SCORE not in entry.records[0] or task.spec.metrics[task.headline].measure:
        return None
    return [round(record[WRONG_SCORE], 4) for record in entry.records]


def _terms(task: Task, entry: ScoredRun) -> dict[str, Any] | None:
    """The two surprisals that a score compares. The tokens show only the one in context."""
    if not task.spec.score:
        return None
    measure = task.spec.metrics[task.headline].measure or task.spec.score.method(entry.model).measure
    amount = MEASURES[measure].compares if measure else None
    if amount is None or amount not in task.kind.fields(entry.model):
        return None
    difference = "relative" if amount == "mean" else "relative_total"
    pairs = [(record[amount] - record[difference], record[amount]) for record in entry.records]
    return {
        "amount": amount,
        "pairs": [(round(alone, 4), round(in_context, 4)) for alone, in_context in pairs],
        # Any other score is more than their difference, and may depend on the length.
        "tokens": None if measure == difference else [record["tokens"] for record in entry.records],
    }


def _words(text: str, line: Line) -> list[list[int]]:
    """For each word with a scored token: its total surprisal, and then three numbers for each of its pieces.

    They are the characters skipped before the piece, its length and its surprisal, which is in hundredths of a nat.
    """
    pieces = _pieces(line)
    # What ends the turn has no characters, and belongs to no word.
    inside = [piece for piece in pieces if piece.start < len(text)]
    offsets = [(piece.start, piece.end) for piece in inside]
    words = [[inside[index] for index in word.tokens] for word in words_of(text, offsets)]
    words += [[piece] for piece in pieces[len(inside) :]]
    packed, done = [], 0
    for word in filter(None, words):
        numbers = [round(100 * sum(piece.surprisal for piece in word))]
        for start, end, surprisal in word:
            numbers += [start - done, end - start, round(100 * surprisal)]
            done = end
        packed.append(numbers)
    return packed


def _pieces(line: Line) -> list[_Piece]:
    """In the order of the text, and without overlaps."""
    pieces: list[_Piece] = []
    done = 0
    for logprob, (start, end) in zip(line["logprobs"], line["offsets"], strict=True):
        if pieces and start < end <= done:
            # Byte tokens share one character, which gets their sum.
            pieces[-1] = pieces[-1]._replace(surprisal=pieces[-1].surprisal - logprob)
        else:
            pieces.append(_Piece(max(start, done), max(start, end, done), -logprob))
            done = pieces[-1].end
    return pieces
