"""Arguments that several commands share."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from rejoinder.model_adapters import Options

Command = Callable[..., None]


Model = Annotated[str, Argument(help="A Hub id, id@revision, a folder, or openai:NAME.", show_default=False)]
Suite = Annotated[
    str | None,
    Option(
        help="standard (the default), human, boards (both), prompted, multilingual, reading, bundled, extended, all, "
        "or a suite file."
    ),
]
Tasks = Annotated[list[str] | None, Option(help="Task names and task files, joined by commas.")]
Board = Annotated[Path | None, Option(help="A board folder of your own. By default, the accepted results.")]
TrainedOn = Annotated[
    list[str] | None,
    Option(
        metavar="[CORPUS=]ANSWER",
        help="Was the model trained on a task's corpus: yes, no or unknown. Repeat it. With no CORPUS, it answers for "
        "the rest.",
    ),
]


def with_model_options(only: Collection[str] | None = None) -> Callable[[Command], Command]:
    """Give a command a flag for each field of `Options`, and pass them all to it as `chosen`."""
    offered = [field for field in fields(Options) if only is None or field.name in only]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            chosen = Options(**{field.name: arguments.pop(field.name) for field in offered})
            command(chosen=chosen, **arguments)

        own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "chosen"]
        parameters = [*own, *map(_flag, offered)]
        vars(with_flags)["__signature__"] = inspect.Signature(parameters)
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return decorate


def _flag(field: Field[Any]) -> inspect.Parameter:
    # A flag that is off by default needs no --no- twin.
    names = [f"--{field.name.replace('_', '-')}"] if field.default is False else []
    annotation = Annotated[field.type, Option(*names, **field.metadata)]  # type: ignore[name-defined]
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation)


def joined(tasks: list[str] | None) -> str | None:
    return ",".join(tasks) if tasks else None
