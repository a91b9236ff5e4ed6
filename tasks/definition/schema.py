"""The JSON Schema of task and suite files, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from .metric_keys import KEYED_METRICS
from .spec import MERGED_BY_NAME, TaskSpec
from .suite_keys import SuiteSpec

_ONE_OF = {
    "Data": ("source", "hub"),
    "Join": ("source", "hub"),
    "Negatives": ("sample", "given"),
    "Ratings": ("columns", "counts"),
    "Method": ("measure", "slot"),
    "MetricSpec": (*KEYED_METRICS, "compute"),
}


class _AsWritten(GenerateJsonSchema):
    """In a file, a key that is not wanted is left out and not set to null."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])

    def tuple_schema(self, schema: core_schema.TupleSchema) -> JsonSchemaValue:
        array = super().tuple_schema(schema)
        if "prefixItems" in array:  # Draft 7, which editors know best, has none.
            array["items"] = array.pop("prefixItems")[0]
        return array

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(computed_kinds: list[str]) -> dict[str, Any]:
    """`computed_kinds` are the names that a metric's `compute` may have."""
    _, schema = models_json_schema(
        [(TaskSpec, "validation"), (SuiteSpec, "validation")],
        ref_template="#/definitions/{model}",
        schema_generator=_AsWritten,
    )
    definitions = schema["$defs"]
    for name, keys in _ONE_OF.items():
        definitions[name]["oneOf"] = [{"required": [key]} for key in keys]
    definitions["MetricSpec"]["properties"]["compute"]["enum"] = computed_kinds
    _allow_removal(definitions["TaskSpec"])
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A Rejoinder task or suite",
        "if": {"type": "object", "required": ["tasks"]},
        "then": {"$ref": "#/definitions/SuiteSpec"},
        "else": {"$ref": "#/definitions/TaskSpec"},
        "definitions": definitions,
    }


def _allow_removal(task: dict[str, Any]) -> None:
    """With `extends`, and only then, `~` removes a key or a named entry."""
    keys, null = task["properties"], {"type": "null"}
    for key in MERGED_BY_NAME:
        keys[key]["additionalProperties"] = {"anyOf": [keys[key]["additionalProperties"], null]}
    for key, written in keys.items():
        described = {"description": written.pop("description")} if "description" in written else {}
        keys[key] = {"anyOf": [written, null], **described}
    no_nulls = {"additionalProperties": {"not": null}}
    task["if"] = {"required": ["extends"]}
    task["else"] = {"additionalProperties": {"not": null, **no_nulls}}
