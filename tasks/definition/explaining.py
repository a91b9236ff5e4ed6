"""Say in plain words, and at which line, what pydantic found wrong in a file."""

from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..errors import TaskError, suggest
from .document import Document, Key
from .section import Section

S = TypeVar("S", bound=Section)

_EXPECTED = {
    "bool_parsing": "true or false",
    "dict_type": "a mapping, written `name: value`",
    "float_parsing": "a number, such as 0.5 or 1/3",
    "int_parsing": "a whole number",
    "list_type": "a list",
    "model_type": "a mapping, written `key: value`",
    "string_pattern_mismatch": "made of letters, digits, `_`, `-` and `.`",
    "string_type": "text (in quotes, if it starts with a bracket or holds a colon)",
    "tuple_type": "two numbers, as in [1, 5]",
}


def explained(error: ErrorDetails, document: Document) -> TaskError:
    key = error["loc"]
    context = error.get("ctx", {})
    name = _written_name(key, document)
    if error["type"] == "task":
        inner = context["key"]
        key = _written_key(key, inner, document)
        cause = context["cause"]
        if name and not inner:
            cause = f"in '{name}', {cause}"
    elif error["type"] == "missing" and isinstance(key[-1], int):
        cause = f"'{name}' needs two numbers."
    elif error["type"] == "missing":
        cause = f"'{key[-1]}' is missing here."
    elif error["type"] == "literal_error":
        choices = context["expected"].replace(" or ", ", ").strip("'").split("', '")
        cause = f"'{name}' cannot be '{error['input']}'. {suggest(str(error['input']), choices)}"
    elif error["type"] in _EXPECTED:
        cause = f"'{name}' must be {_EXPECTED[error['type']]}."
    else:
        cause = f"'{name}': {error['msg'].replace('Input', 'this')}."
    return document.error(key, cause)


def _written_name(key: Key, document: Document) -> str | int:
    """The innermost part of a key that the file has."""
    for length in range(len(key), 0, -1):
        if key[:length] in document.places:
            return key[length - 1]
    return ""


def _written_key(key: Key, inner: Any, document: Document) -> Key:
    """Shorthand adds levels that the file does not have, so look for `inner` under each enclosing key."""
    for length in range(len(key), -1, -1):
        candidate = (*key[:length], inner)
        if candidate in document.places:
            return candidate
    return key


def validated(model: type[S], document: Document) -> S:
    try:
        return model.model_validate(document.content)
    except ValidationError as failure:
        error = failure.errors()[0]
    raise explained(error, document)
