"""The keys of a suite file."""

# ruff: noqa: RUF012 (pydantic copies a mutable default, and ruff cannot see that a Section is its model)

from typing import Annotated, Any

from pydantic import Field

from .section import Number, Section, Text, Texts, shorthand


def _equal_weights(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(value, 1)
    return value


Weight = Annotated[Number, Field(ge=0)]


class SuiteSpec(Section):
    tasks: Annotated[Texts, Field(min_length=1)]
    """Built-in tasks' and suites' names, and task files relative to this one."""
    description: Text = ""
    note: Text = ""
    """Shown with the suite's results."""
    overall: Annotated[dict[str, Weight], shorthand(_equal_weights, list[str] | dict[str, Weight])] = {}
    """The tasks whose headlines make the overall score: a list, or a weight for each."""
    families: dict[str, Annotated[dict[str, Weight], shorthand(_equal_weights, list[str] | dict[str, Weight])]] = {}
    """In place of `overall`: groups of tasks that each count the same, with their tasks as in `overall`."""
