"""Runs of made-up models: seeded random scores, in the very format that `rejoinder run` writes."""

import hashlib
import json
import re
import statistics
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

from rejoinder.engine.cached_model import SCORING_REVISION
from rejoinder.leaderboard import (
    FORMAT_VERSION,
    ModelRecord,
    Result,
    as_jsonl,
    read_run,
    stimulus_lines,
    task_result,
    write_run,
)
from rejoinder.model_adapters import Score
from rejoinder.tasks import MODEL_KINDS, SUITES, ScoredTask, Task, load_suite, load_task, needs_of, why_not_applicable

builtin_task = cache(load_task)


def make_run(
    folder,
    model_id="lab/model",
    tasks="bundled",
    skill=1.0,
    seed=0,
    kind="causal",
    *,
    limit=None,
    records=None,
    **model,
):
    """Write a run and return its folder.

    `tasks` is a suite's name, or a list of built-in names, task files or Tasks. At `skill` 0 the model is at chance,
    and at 10 nearly perfect. `records(task, rows)` may return other rows in place of the random ones. `model` sets
    fields of the ModelRecord, such as `commit`, `options` or `training`.
    """
    suite = tasks if tasks in SUITES else None
    chosen = [
        _task(task).limited(limit) for task in ([path.stem for path in load_suite(suite).tasks] if suite else tasks)
    ]
    abilities = MODEL_KINDS[kind]
    done = [task for task in chosen if not why_not_applicable(needs_of(task.spec), abilities)]
    random = np.random.RandomState(seed)
    items, tokens, results, answered = [], [], {}, {}
    for task in done:
        rows, token_rows = _scores(task, abilities, skill, random, answered)
        rows = records(task, rows) if records else rows
        items += stimulus_lines(task, rows)
        tokens += stimulus_lines(task, token_rows)
        results[task.name] = task_result(task, rows, abilities)
    described = {
        "id": model_id,
        "commit": hashlib.sha1(model_id.encode()).hexdigest(),
        "weights_hash": None,
        "kind": kind,
        "architecture": "Synthetic",
        "parameters": 1_000_000 * (seed + 1),
        "dtype": "float32",
        "device": "cpu",
        "engine": "random",
        "options": {},
    }
    content = as_jsonl(items)
    result = Result(
        format_version=FORMAT_VERSION,
        created="2025-01-01T00:00:00+00:00",
        model=ModelRecord(**described | model),
        suite=suite,
        limit=limit,
        partial=any(task.is_partial for task in done),
        tasks=results,
        not_applicable={task.name: "it needs a sentence's tokens" for task in chosen if task.name not in results},
        notes=[load_suite(suite).note] if suite and load_suite(suite).note else [],
        scoring_revision=SCORING_REVISION,
        libraries={"rejoinder": "0.1.0"},
        items_sha256=hashlib.sha256(content).hexdigest(),
    )
    write_run(Path(folder), result, content, as_jsonl(tokens))
    return Path(folder)


def _task(task):
    return task if isinstance(task, Task) else builtin_task(task) if isinstance(task, str) else load_task(task)


def _merits(task):
    """How much a skilled model favours each stimulus."""
    headline = task.metrics[task.headline]
    if headline.spec.contrast:
        favoured = headline.formula.conditions[0].split(".")[-1]
        ratings = stats.zscore([statistics.fmean(stimulus.ratings) for stimulus in task.stimuli])
        return [rating * (s.condition[-1] == favoured) for s, rating in zip(task.stimuli, ratings, strict=True)]
    if task.spec.ratings:
        return [statistics.fmean(stimulus.ratings) / 2 for stimulus in task.stimuli]
    if any(headline.correct):
        return [float(correct) for correct in headline.correct]
    return [float(stimulus.condition in (("no", "main"), ("wait_no", "embedded"))) for stimulus in task.stimuli]


def _scores(task, model, skill, random, answered):
    """`answered` keeps each query's answer, since a run gives a text one score in all its tasks."""
    rows, token_rows, unseeing = [], [], np.random.RandomState(0)
    for stimulus, merit in zip(task.stimuli, _merits(task), strict=True):
        liking = skill * merit + random.normal()
        own = Score([], [])
        if isinstance(task.kind, ScoredTask) and not task.kind.requests(stimulus, model):
            rows.append(task.kind.record(stimulus, [], model))
        elif isinstance(task.kind, ScoredTask):
            query = task.kind.requests(stimulus, model)[0]
            own = answered.setdefault(query, _answer(query, liking, "tokens" in task.kind.fields(model), random))
            others = [Score([-4.0] * len(own.offsets), own.offsets)] if own.offsets else []
            if stimulus.wrong_context:
                others.append(_answer(query, unseeing.normal(), bool(own.offsets), unseeing))
            rows.append(task.kind.record(stimulus, [own, *others], model))
        else:
            rows.append({"tested_tokens": 9, "probe_correct": random.randint(5, 10), "position_correct": 6})
        token_rows.append({"logprobs": [round(value, 5) for value in own.logprobs], "offsets": own.offsets})
    return rows, token_rows


def _answer(query, liking, has_tokens, random):
    if not has_tokens:
        return Score([], [], value=liking)
    offsets = [query.span] if query.span else [word.span() for word in re.finditer(r"\s*\S+", query.text)]
    shares = random.uniform(0.5, 1.5, len(offsets))
    return Score((-4 * np.exp(-liking / 8) * shares / shares.mean()).tolist(), offsets)


def make_entry(board, slug, name=None, trained_on=None, **run):
    """Put a run on a board without the checks of `rejoinder submit`, and return its folder."""
    from rejoinder.leaderboard.board.entry import Answers, write_entry

    with tempfile.TemporaryDirectory() as scratch:
        made = read_run(make_run(scratch, **{"model_id": f"lab/{slug}"} | run))
    write_entry(board / slug, made, Answers(format_version=1, name=name or slug, trained_on=trained_on or {}))
    return board / slug


def edit_json(path, change):
    """`change` alters the content in place."""
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def edit_items(folder, change):
    """As a careful forger would: the hash is brought up to date."""
    lines = list(map(json.loads, (folder / "items.jsonl").read_bytes().splitlines()))
    change(lines)
    write_items(folder, "".join(json.dumps(line) + "\n" for line in lines).encode())


def write_items(folder, content):
    (folder / "items.jsonl").write_bytes(content)
    edit_json(folder / "result.json", lambda result: result.update(items_sha256=hashlib.sha256(content).hexdigest()))
