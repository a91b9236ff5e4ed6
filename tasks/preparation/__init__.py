"""`prepare`: one SQL query that makes a task's rows out of an experiment's raw tables."""

from .preparing import Preparation, PreparedTable, nested_columns, prepared

__all__ = ["Preparation", "PreparedTable", "nested_columns", "prepared"]
