"""Whether two runs really differ."""

from .table import comparison_table
from .two_runs import Comparison, TaskDifference, compare, compare_statistics

__all__ = ["Comparison", "TaskDifference", "compare", "compare_statistics", "comparison_table"]
