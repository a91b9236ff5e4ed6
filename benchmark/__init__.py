"""Does a language model expect the next turn of a conversation the way people do?

The names in `__all__` are the public interface. Everything else, subpackages included, may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rejoinder.model_adapters import CustomAdapter, ModelError, Request, Score, register_adapter
    from rejoinder.tasks import TaskError

    from .callback import HeadlineCallback
    from .evaluation import evaluate, load
    from .word_surprisal import surprisal, table_surprisal

# Imported on first use, so that the command line starts at once.
_HOMES = {
    **dict.fromkeys(("CustomAdapter", "ModelError", "Request", "Score", "register_adapter"), ".model_adapters"),
    "HeadlineCallback": ".callback",
    "TaskError": ".tasks",
    "evaluate": ".evaluation",
    "load": ".evaluation",
    "surprisal": ".word_surprisal",
    "table_surprisal": ".word_surprisal",
}

__all__ = [
    "CustomAdapter",
    "HeadlineCallback",
    "ModelError",
    "Request",
    "Score",
    "TaskError",
    "evaluate",
    "load",
    "register_adapter",
    "surprisal",
    "table_surprisal",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name], __name__), name)
