"""What the item browser needs of a task, packed so that the largest suite still makes a small file."""

import base64
import gzip
import json
from typing import Any

from rejoinder.tasks import MEASURES, OfAnswers, ScoredTask, Task, by_item

from ..runs.files import Line
from .sections import ScoredRun, TaskSection, correct_candidates, ratings, worst_first


def packed_items(section: TaskSection, task: Task) -> str:
    """JSON, gzipped, in base64, which also keeps any markup in a stimulus away from the HTML parser."""
    metric = task.metrics[task.headline]
    items, counted = by_item(task.stimuli), set(metric.indices)
    numbers = {item: number for number, item in enumerate(items)}
    contexts = {context: n for n, context in enumerate(dict.fromkeys(s.context or () for s in task.stimuli))}
    content = {
        "items": list(items.items()),
        "contexts": list(contexts),
        "context": [contexts[stimulus.context or ()] for stimulus in task.stimuli],
        "text": [stimulus.text for stimulus in task.stimuli],
        "condition": [".".join(stimulus.condition) for stimulus in task.stimuli],
        "correct": correct_candidates(task),
        "counted": [index in counted for index in range(len(task.stimuli))],
        "rating": ratings(task) if task.spec.ratings and not task.spec.prompt else None,
        "chosen": _chosen(task),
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


def _chosen(task: Task) -> list[float] | None:
    """For each option of a prompt, the share of people who chose it."""
    for metric in task.metrics.values():
        if isinstance(metric, OfAnswers) and metric.reads_ratings:
            return metric.peoples_shares()
    return None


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
        "score": entry.scores(task.metrics[task.headline]) if score else None,
        "tokens": entry.tokens and [_pieces(line) for line in entry.tokens],
    }


def _terms(task: Task, entry: ScoredRun) -> dict[str, Any] | None:
    """The two surprisals whose difference is a relative score. The tokens show only the one in context."""
    if not task.spec.score:
        return None
    measure = task.spec.metrics[task.headline].measure or task.spec.score.method(entry.model).measure
    amount = MEASURES[measure].compares if measure else None
    if amount is None or amount not in task.kind.fields(entry.model):
        return None
    difference = "relative" if amount == "mean" else "relative_total"
    pairs = [(record[amount] - record[difference], record[amount]) for record in entry.records]
    return {"amount": amount, "pairs": [(round(alone, 4), round(in_context, 4)) for alone, in_context in pairs]}


def _pieces(line: Line) -> list[int]:
    """For each token: the characters skipped before it, its length, and its surprisal in hundredths of a nat."""
    pieces: list[tuple[int, int, float]] = []
    done = 0
    for logprob, (start, end) in zip(line["logprobs"], line["offsets"], strict=True):
        if pieces and start < end <= done:
            # Byte tokens share one character, which gets their sum.
            skipped, length, surprisal = pieces.pop()
            pieces.append((skipped, length, surprisal - logprob))
        else:
            start, end = max(start, done), max(end, done)
            pieces.append((start - done, end - start, -logprob))
            done = end
    return [number for skipped, length, surprisal in pieces for number in (skipped, length, round(100 * surprisal))]
