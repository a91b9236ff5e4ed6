"""Log the headlines while transformers' Trainer trains."""

import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from transformers import TrainerCallback

from rejoinder.model_adapters import ModelError, Options
from rejoinder.tasks import Reference

from .engine.cached_model import CachedModel
from .engine.selection import Tasks, select
from .evaluation import run


class HeadlineCallback(TrainerCallback):
    """Log each task's headline as `rejoinder/TASK` while a model trains.

    Args:
        trainer: The transformers Trainer whose model is scored, and through which the headlines are logged.
        every: The number of steps between two evaluations. There is also one at the last planned step.
        tasks: As for `evaluate`.
        suite: As for `evaluate`.
        limit: As for `evaluate`.
        tokenizer: By default, the trainer's `processing_class`.
        **options: As for `evaluate`.
    """

    def __init__(
        self,
        trainer: Any,
        *,
        every: int = 500,
        tasks: Tasks = None,
        suite: Reference | None = None,
        limit: int | None = None,
        tokenizer: Any = None,
        **options: Any,
    ) -> None:
        self._trainer, self._every, self._options = trainer, every, Options(**options)
        self._tokenizer = trainer.processing_class if tokenizer is None else tokenizer
        if self._tokenizer is None:
            raise ModelError("The trainer has no `processing_class`. Pass `tokenizer` to the callback.")
        if every < 1:
            raise ModelError(f"`every` must be at least 1, not {every}.")
        if trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled:
            raise ModelError(
                "FSDP and DeepSpeed split the weights up. Run `rejoinder sweep` on the checkpoints instead."
            )
        self._start_tokens: dict[str, str | None] = {}
        self._selection = select(tasks, suite, limit)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        due = state.global_step % self._every == 0 or state.global_step >= state.max_steps
        if not (due and state.is_world_process_zero):
            return
        try:
            with _random_state_kept():
                cached = CachedModel(self._trainer.model, self._tokenizer, self._options, cache=False)
                tasks = run(cached, self._selection, progress=False).result.tasks
        except ModelError as error:  # A measurement is not worth a training job.
            warnings.warn(f"No headlines at step {state.global_step}. {error}", stacklevel=2)
            return
        for name, task in tasks.items():
            if self._start_tokens.setdefault(name, task.start_token) != task.start_token:
                self._start_tokens[name] = task.start_token
                warnings.warn(
                    f"From step {state.global_step}, the texts of {name} follow {task.start_token!r}, which moves the "
                    "scores too. Pass `start_token` to fix it.",
                    stacklevel=2,
                )
        values = {f"rejoinder/{name}": task.headline_value for name, task in tasks.items()}
        # Logging clears this flag, which would swallow the Trainer's own log of this step.
        should_log = control.should_log
        self._trainer.log({name: value for name, value in values.items() if value is not None})
        control.should_log = should_log


@contextmanager
def _random_state_kept() -> Iterator[None]:
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_initialized() else []):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
