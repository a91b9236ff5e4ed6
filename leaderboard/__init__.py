"""The result format, and what is built from results: verification, ranking, comparisons, reports and the site."""

from .pages import p_figure
from .runs.csv_output import check_table_path, write_csv
from .runs.description import Description, caution_lines
from .runs.export import item_rows, token_rows
from .runs.figures import file_of, overall_result, task_result
from .runs.files import Run, as_jsonl, read_result, read_run, stimulus_lines
from .runs.outputs import Inputs, check_output, data_of, inputs_of, write_outputs
from .runs.rating_export import rating_rows
from .runs.result import FORMAT_VERSION, Estimate, MetricResult, ModelRecord, Overall, Result, ResultError, TaskResult
from .runs.writing import write_run

__all__ = [
    "FORMAT_VERSION",
    "Description",
    "Estimate",
    "Inputs",
    "MetricResult",
    "ModelRecord",
    "Overall",
    "Result",
    "ResultError",
    "Run",
    "TaskResult",
    "as_jsonl",
    "caution_lines",
    "check_output",
    "check_table_path",
    "data_of",
    "file_of",
    "inputs_of",
    "item_rows",
    "overall_result",
    "p_figure",
    "rating_rows",
    "read_result",
    "read_run",
    "stimulus_lines",
    "task_result",
    "token_rows",
    "write_csv",
    "write_outputs",
    "write_run",
]
