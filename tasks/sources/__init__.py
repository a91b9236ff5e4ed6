"""Where a task's rows come from: published data, bundled data, users' files and the Hub."""

from .bundled.generator import generate_items
from .named import NAMED, fetch, load_named
from .readers.cells import parse_list, parse_numbers, plain_label
from .readers.hub import read_hub
from .readers.user_file import read_file
from .table import Cell, Row, Table, name_key

__all__ = [
    "NAMED",
    "Cell",
    "Row",
    "Table",
    "fetch",
    "generate_items",
    "load_named",
    "name_key",
    "parse_list",
    "parse_numbers",
    "plain_label",
    "read_file",
    "read_hub",
]
