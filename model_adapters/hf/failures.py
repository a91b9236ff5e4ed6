"""Turn the failures of loading a model into messages, and transformers' complaints into warnings."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

from transformers.integrations import hub_kernels
from transformers.utils.logging import get_logger

from ..checkpoint import first_line
from ..interface import ModelError
from .engine.arithmetic import set_for_now, warm_up
from .engine.batching import LESS_MEMORY, is_out_of_memory, tells_of_memory

# The table of missing and unused weights, which `loading.fit` judges entry by entry.
_WEIGHTS_REPORT = "LOAD REPORT"
_MISTRAL_FLAG = "fix_mistral_regex"
_KERNELS_SWITCH = "USE_HUB_KERNELS"


class _Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        # `warning_once` passes a category along, which is no argument of the message.
        message = record.getMessage() if "%" in str(record.msg) else str(record.msg)
        if message not in self.messages:
            self.messages.append(message)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Whatever transformers logs about the checkpoint `name` reaches the user, at any verbosity."""
    warm_up()  # Some models compute tables of sines as they are built.
    logger, complaints = get_logger(), _Complaints()
    try:
        with _without_hub_kernels(), ExitStack() as undo:
            undo.enter_context(set_for_now(logger, "handlers", [complaints]))
            undo.enter_context(set_for_now(logger, "propagate", False))
            undo.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.WARNING)
            yield
    except ModelError:
        raise
    except Exception as error:  # Damaged or foreign files fail in many libraries, each in its own way.
        raise ModelError(_explanation(name, error, complaints.messages)) from error
    finally:
        for message in complaints.messages:
            if _WEIGHTS_REPORT not in message:
                _pass_on(name, message)


@contextmanager
def _without_hub_kernels() -> Iterator[None]:
    """transformers would fetch and run code for a GPU. Its switch misses the kernels that a config asks for."""

    def refuse(kernel: str, **_: Any) -> NoReturn:
        raise ValueError(f"it asks for the code of '{kernel}' from the Hub, and Rejoinder fetches no kernels")

    earlier = os.environ.get(_KERNELS_SWITCH)
    os.environ[_KERNELS_SWITCH] = "NO"
    try:
        with set_for_now(hub_kernels, "get_kernel_hub", refuse):
            yield
    finally:
        del os.environ[_KERNELS_SWITCH]
        if earlier is not None:
            os.environ[_KERNELS_SWITCH] = earlier


def _pass_on(name: str, message: str) -> None:
    if _MISTRAL_FLAG in message:
        message += f' To do so here, add "{_MISTRAL_FLAG}": true to tokenizer_config.json in a copy of the folder.'
    warnings.warn(f"transformers says of '{name}': {message}", stacklevel=2)


def _explanation(name: str, error: Exception, complaints: list[str]) -> str:
    # An error in converting a weight is only logged, and another is raised in its place.
    if is_out_of_memory(error) or any(tells_of_memory(text) for text in complaints if _WEIGHTS_REPORT in text):
        return f"Out of memory while loading '{name}' ({first_line(error)}). {LESS_MEMORY}"
    if "trust_remote_code" in str(error):
        return f"'{name}' needs to run its own code. If you trust it, pass --trust-remote-code."
    if isinstance(error, ImportError):
        return f"'{name}' needs a package that is not installed: {first_line(error)}."
    return (
        f"Cannot load '{name}': {first_line(error)}. "
        "It needs a config, weights and a tokenizer that transformers can load."
    )
