"""What the sections of a task file share: their types of value, their shorthands and their refusal of unknown keys."""

from collections.abc import Callable
from fractions import Fraction
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic_core import PydanticCustomError

from ..errors import suggest


def shorthand(expand: Callable[[Any], Any], written_as: Any) -> BeforeValidator:
    return BeforeValidator(expand, json_schema_input_type=written_as)


def _number(value: Any) -> Any:
    if not isinstance(value, str) or "/" not in value:
        return value
    try:
        return float(Fraction(value))
    except (ValueError, ArithmeticError):
        return value


def text_as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def text_as(key: str) -> Callable[[Any], Any]:
    """Plain text in place of a section stands for this key of it."""

    def expand(value: Any) -> Any:
        return {key: value} if isinstance(value, str) else value

    return expand


# Rejoinder reads every scalar as text, but an editor that checks the schema sees YAML's numbers and booleans.
Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Texts = Annotated[list[Text], shorthand(text_as_list, Text | list[Text])]
_Fraction = Annotated[str, Field(pattern=r"^-?\d+/\d+$")]
Number = Annotated[float, Field(allow_inf_nan=False), shorthand(_number, float | _Fraction)]
Count = Annotated[int, Field(ge=1)]


def problem(cause: str, key: str | None = None) -> PydanticCustomError:
    return PydanticCustomError("task", "{cause}", {"key": key, "cause": cause})


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key, value in given.items():
            if key not in cls.model_fields:
                hint = "Put a space after the colon." if ":" in key else suggest(key, cls.model_fields)
                raise problem(f"unknown key '{key}'. {hint}", key)
            if value is None:
                raise problem(f"'{key}' has no value. Give it one (indented, if on the next line), or remove it.", key)
        return given

    def _exactly_one(self, *keys: str) -> None:
        given = [key for key in keys if getattr(self, key)]
        advice = f"give exactly one of {', '.join(keys)}"
        if not given:
            raise problem(f"{advice}.")
        if len(given) > 1:
            raise problem(f"{advice} (here: {' and '.join(given)}).", given[-1])
