"""The result format, and what is built from results: verification, ranking, comparisons, reports and the site."""

from .result import FORMAT_VERSION, Estimate, MetricResult, ModelRecord, Result, ResultError, TaskResult, task_result
from .run_files import Run, as_jsonl, read_result, read_run, run_id, stimulus_lines, write_run

__all__ = [
    "FORMAT_VERSION",
    "Estimate",
    "MetricResult",
    "ModelRecord",
    "Result",
    "ResultError",
    "Run",
    "TaskResult",
    "as_jsonl",
    "read_result",
    "read_run",
    "run_id",
    "stimulus_lines",
    "task_result",
    "write_run",
]
