"""Comparisons of two runs, and the HTML report."""

from .comparison import Comparison, TaskDifference, compare, compare_statistics
from .comparison_table import comparison_table
from .page import write_report

__all__ = ["Comparison", "TaskDifference", "compare", "compare_statistics", "comparison_table", "write_report"]
