"""What goes into a paper: tables of results, a methods paragraph, and other tools' formats."""

from .columns import columns_of
from .exchange import as_eee, as_model_card
from .methods import methods_text
from .table import results_table, table_rows

__all__ = ["as_eee", "as_model_card", "columns_of", "methods_text", "results_table", "table_rows"]
