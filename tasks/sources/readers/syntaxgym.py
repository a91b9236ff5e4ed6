"""A SyntaxGym suite as a table, with a row for each item in each condition and a column for each region."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...errors import TaskError
from ..table import PlacedRow, Row, Table, name_key
from .grid import check_size

ITEM = "item_number"
CONDITION = "condition_name"


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Region(_Part):
    region_number: int
    content: str


class _Condition(_Part):
    condition_name: str
    regions: list[_Region]


class _Item(_Part):
    item_number: str
    conditions: list[_Condition] = Field(min_length=1)


class _Prediction(_Part):
    type: Literal["formula"]
    formula: str


class _Meta(_Part):
    name: str = ""
    metric: object = "sum"
    reference: object = None


class SyntaxGymSuite(_Part):
    meta: _Meta
    region_meta: dict[int, str]
    predictions: list[_Prediction]
    items: list[_Item] = Field(min_length=1)

    def columns(self) -> dict[int, str]:
        """By each region's number. Its name need not be unique, so the column has both, as in `5_verb`."""
        columns = {}
        for number, name in sorted(self.region_meta.items()):
            columns[number] = "_".join([str(number), *re.findall(r"[^\W_]+", name_key(name))])
        return columns


def is_suite(data: object) -> bool:
    return isinstance(data, dict) and "region_meta" in data and "items" in data


def checked_suite(name: str, data: object) -> SyntaxGymSuite:
    try:
        return SyntaxGymSuite.model_validate(data)
    except ValidationError as failure:
        error = failure.errors()[0]
    cause = "Input should be an object" if error["type"] == "model_type" else error["msg"]
    raise TaskError(f"{name} is not a whole SyntaxGym suite. At {'.'.join(map(str, error['loc']))}: {cause}.")


def suite_table(name: str, data: object) -> Table:
    suite = checked_suite(name, data)
    columns = suite.columns()
    rows: list[Row] = []
    numbers: list[int] = []
    for item in suite.items:
        for condition in item.conditions:
            place = f"{name}, item {item.item_number}, condition {condition.condition_name}"
            found = [region.region_number for region in condition.regions]
            if found != list(columns):
                raise TaskError(
                    f"{place}: the regions are {found}, but `region_meta` has {list(columns)}. "
                    'Give each one once and in order, with "" as the content of an empty one.'
                )
            row: Row = {ITEM: item.item_number.strip(), CONDITION: condition.condition_name.strip()}
            rows.append(row | {columns[region.region_number]: region.content.strip() for region in condition.regions})
            numbers.append(PlacedRow(len(rows), place))
            check_size(name, len(rows), len(columns))
    return Table(name, tuple(rows[0]), rows, numbers, decimal=".")
