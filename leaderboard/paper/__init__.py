"""What goes into a paper: tables of results, a methods paragraph and its references."""

from .methods import methods_text
from .table import results_table, table_rows

__all__ = ["methods_text", "results_table", "table_rows"]
