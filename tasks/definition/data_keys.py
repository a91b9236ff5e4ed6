"""The keys that say where a task's rows are, and how to read them."""

# ruff: noqa: RUF012 (pydantic copies a mutable default, and ruff cannot see that a Section is its model)

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..sources import name_key
from .section import Count, Number, Section, Text, Texts, problem, shorthand


class Data(Section):
    source: str | tuple[str, ...] | None = None
    """A built-in source; or a file, folder or pattern relative to the task file; or a list of those three."""
    hub: str | None = None
    """A dataset on the Hugging Face Hub."""
    config: Text | None = None
    split: Text | None = None
    revision: Text | None = None
    format: Literal["pcibex", "qualtrics"] | None = None
    """The platform whose raw export this is."""
    sheet: Text | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header_row: Annotated[int, Field(ge=0)] | None = None
    """0 for a file with no header. Its columns are then named 1, 2, 3 and so on."""
    totals_row: bool | None = None
    """True leaves out the last row, and false reads it as an item even if it looks like a total."""
    rows_per_item: Count | None = None
    """For a file with no ids: each run of so many rows is an item. The new column `item_number` names it."""

    @property
    def options(self) -> dict[str, Any]:
        """The keys that were given and say how to read it."""
        given = self.model_fields_set.intersection(Data.model_fields) - {"source", "hub", "rows_per_item"}
        return self.model_dump(include=given)

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        self._exactly_one("source", "hub")
        origin = "hub" if self.hub else "source"
        for key in sorted(self.options):
            applies_to = "hub" if key in ("config", "split", "revision") else "source"
            if applies_to != origin:
                raise problem(f"'{key}' does not apply to a {origin}.", key)
        return self


def as_source(value: Any) -> Any:
    """A file, or a list of them, in place of the section."""
    return {"source": value} if isinstance(value, str | list) else value


Source = Annotated[Data, shorthand(as_source, str | list[str] | Data)]


def _same_names(value: Any) -> Any:
    if isinstance(value, str):
        return {value: value}
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: name for name in value}
    return value


class Join(Data):
    """A second table, such as people's answers. A row of `data` is repeated for each row here that matches it."""

    on: Annotated[dict[str, str], Field(min_length=1), shorthand(_same_names, Texts | dict[str, Text])]
    """The columns that must match. Where their names differ, write `name in data: name here`."""


class Ratings(Section):
    columns: Texts = []
    """Each cell holds a number or a list of numbers, or labels."""
    rater: str | None = None
    """The column that names the rater, where the sheet has a row for each."""
    aggregate: Literal["mean", "median"] = "mean"
    scale: tuple[Number, Number] | None = None
    """The lowest and highest rating. Anything outside is refused."""
    counts: dict[str, Number] = {}
    """In place of `columns`: for each column that counts the people who gave one rating, that rating."""
    labels: dict[str, Number] = {}
    """The rating that each label stands for."""
    anchors: dict[Text, Number] = {}
    """What a report calls points of the scale, as in {Not at all: 1, Completely: 7}."""
    missing: Texts = []
    """Answers that are no rating. `not a number` stands for any answer in words."""
    fewest: Count | None = None
    """Leave out the items that have a text with fewer ratings."""
    separator: Annotated[str, Field(min_length=1)] | None = None
    """What stands between the ratings in a cell that lists them without brackets."""

    @model_validator(mode="after")
    def _columns_once(self) -> Self:
        self._exactly_one("columns", "counts")
        if self.counts and (self.rater or self.labels or self.missing or self.separator):
            raise problem("`counts` cannot go with `rater`, `labels`, `missing` or `separator`.", "counts")
        if len(set(map(name_key, self.columns))) < len(self.columns):
            raise problem("a column is listed twice, so its ratings would count double.", "columns")
        return self
