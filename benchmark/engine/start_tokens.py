"""Which start token a task's texts get from a model. The user's own choice goes before the task's."""

from rejoinder.model_adapters import AUTO_START, NO_START, AskingOptions, ModelError, ReadingOptions
from rejoinder.tasks import CAUSAL, PromptTask, Task, WordTask

from .cached_model import CachedModel, Setting


def start_of(task: Task, model: CachedModel) -> Setting:
    choice = _choice_of(task, model)
    if isinstance(task.kind, WordTask):
        return ReadingOptions(choice, word_boundary=task.kind.settings.word_boundary)
    if isinstance(task.kind, PromptTask):
        return AskingOptions(choice)
    return choice


def _choice_of(task: Task, model: CachedModel) -> str | None:
    """The task's choice, or None wherever the model's adapter is to be used as it was loaded."""
    choice = task.spec.start_token
    if choice is None or model.options.start_token is not None or model.description.kind != CAUSAL.name:
        return None
    if model.description.start_tokens:
        return choice
    if choice == AUTO_START:
        return None
    raise ModelError(
        f"{task.name} sets `start_token: {choice}`, and this model's adapter or server decides how its texts start. "
        "Set it to auto, or remove it."
    )


def start_text(task: Task, model: CachedModel) -> str | None:
    """What is put in front, with "" for nothing. None if the model has no start token, or a dialogue format decides."""
    known = model.description.start_tokens
    dialogue_format = model.description.options.get("format")
    if not known or (task.kind.scores_responses and dialogue_format):
        return None
    if isinstance(task.kind, PromptTask) and dialogue_format == "chat":
        return None
    choice = model.options.start_token or task.spec.start_token
    if choice is None:
        return known["sentence" if task.kind.scores_whole_sentences(model.abilities) else "auto"]
    return {AUTO_START: known["auto"], NO_START: ""}.get(choice, choice)


def in_words(start: str) -> str:
    return repr(start) if start else "no start token"
