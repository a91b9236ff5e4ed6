"""Task files, their data, their stimuli and their metrics. Nothing here knows a model."""

from .catalog import (
    BUILTIN,
    STARTER,
    SUITES,
    Reference,
    Suite,
    builtin_tasks,
    find_task,
    is_suite,
    load_suite,
    read_task,
)
from .dialogues import conversation_turns
from .document import Document, read_document
from .errors import TaskError, suggest
from .files import atomic, cache_folder, spreadsheet_safe
from .lint import lint
from .loading import load_task
from .measures import DECIMALS, Query, queries, record
from .metrics import Metric, Record
from .schema import json_schema
from .seeded import draw, shuffled
from .sources import NAMED, Table, fetch, generate_items, load_named, name_key, read_file
from .spec import Probe, Section, TaskSpec, validated
from .statistics import Statistic, resamples
from .stimuli import Stimulus
from .task import Task

__all__ = [
    "BUILTIN",
    "DECIMALS",
    "NAMED",
    "STARTER",
    "SUITES",
    "Document",
    "Metric",
    "Probe",
    "Query",
    "Record",
    "Reference",
    "Section",
    "Statistic",
    "Stimulus",
    "Suite",
    "Table",
    "Task",
    "TaskError",
    "TaskSpec",
    "atomic",
    "builtin_tasks",
    "cache_folder",
    "conversation_turns",
    "draw",
    "fetch",
    "find_task",
    "generate_items",
    "is_suite",
    "json_schema",
    "lint",
    "load_named",
    "load_suite",
    "load_task",
    "name_key",
    "queries",
    "read_document",
    "read_file",
    "read_task",
    "record",
    "resamples",
    "shuffled",
    "spreadsheet_safe",
    "suggest",
    "validated",
]
