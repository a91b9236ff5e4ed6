"""The HTML report of one or more runs."""

from .page import write_report

__all__ = ["write_report"]
