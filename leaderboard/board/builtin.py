"""The tasks that a board knows. They always come from this installation, never from a submission."""

from functools import cache

from rejoinder.tasks import Task, builtin_tasks, load_suite, load_task, read_task

from ..result import ResultError

SENTENCE_KINDS = ("causal", "masked")
TOKEN_KINDS = (*SENTENCE_KINDS, "seq2seq")
KINDS = (*TOKEN_KINDS, "cross_encoder", "bi_encoder", "next_sentence", "embedding", "pair")


@cache
def builtin_task(name: str) -> Task:
    # `load_task` would also take the name for a path.
    if name not in builtin_tasks():
        raise ResultError(
            f"'{name}' is not a built-in task, so others cannot check it. Run again with built-in tasks only; "
            "their scores will come from the cache."
        )
    return load_task(name)


@cache
def standard_names() -> tuple[str, ...]:
    return tuple(path.stem for path in load_suite("standard").tasks)


def ranked_tasks() -> list[Task]:
    return [task for task in map(builtin_task, standard_names()) if task.spec.ranked]


@cache
def can_do(kind: str, task: str) -> bool:
    # Only the definition is read, so that a task which was not run needs no data.
    return kind in SENTENCE_KINDS or (task in builtin_tasks() and bool(read_task(task)[0].response))
