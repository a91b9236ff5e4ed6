"""Where a task's rows come from: published data, bundled data, users' files and the Hub."""

from .cells import parse_list, parse_numbers, plain_label
from .generator import generate_items
from .hub import read_hub
from .named import NAMED, fetch, load_named
from .table import Cell, Row, Table, name_key
from .user_file import read_file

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
