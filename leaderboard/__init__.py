"""The result format, and what is built from results: verification, ranking, comparisons, reports and the site."""

from .runs.csv_output import write_csv
from .runs.export import item_rows, token_rows
from .runs.figures import file_of, overall_result, task_result
from .runs.files import Run, as_jsonl, read_result, read_run, stimulus_lines
from .runs.result import FORMAT_VERSION, Estimate, MetricResult, ModelRecord, Overall, Result, ResultError, TaskResult
from .runs.writing import write_run

__all__ = [
    "FORMAT_VERSION",
    "Estimate",
    "MetricResult",
    "ModelRecord",
    "Overall",
    "Result",
    "ResultError",
    "Run",
    "TaskResult",
    "as_jsonl",
    "file_of",
    "item_rows",
    "overall_result",
    "read_result",
    "read_run",
    "stimulus_lines",
    "task_result",
    "token_rows",
    "write_csv",
    "write_run",
]
