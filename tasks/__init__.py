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
from .errors import TaskError, suggest
from .files import atomic, cache_folder, spreadsheet_safe
from .lint import lint
from .loading import load_task
from .measures import DECIMALS, Query, queries, record
from .metrics import Metric, Record
from .schema import json_schema
from .seeded import shuffled
from .sources import NAMED, fetch, generate_items, name_key
from .spec import Probe, TaskSpec
from .statistics import Statistic, resamples
from .stimuli import Stimulus
from .task import Task

__all__ = [
    "BUILTIN",
    "DECIMALS",
    "NAMED",
    "STARTER",
    "SUITES",
    "Metric",
    "Probe",
    "Query",
    "Record",
    "Reference",
    "Statistic",
    "Stimulus",
    "Suite",
    "Task",
    "TaskError",
    "TaskSpec",
    "atomic",
    "builtin_tasks",
    "cache_folder",
    "fetch",
    "find_task",
    "generate_items",
    "is_suite",
    "json_schema",
    "lint",
    "load_suite",
    "load_task",
    "name_key",
    "queries",
    "read_task",
    "record",
    "resamples",
    "shuffled",
    "spreadsheet_safe",
    "suggest",
]
