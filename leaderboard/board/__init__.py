"""The leaderboard: entries, their verification and ranking."""

from ..pages import printable
from ..runs.description import Answer
from .folder import Refused, accepted_board, check_path, edition_of
from .opening import open_run, open_runs
from .ranking import Standings, all_standings, standings
from .spot_check import Rescore, spot_check
from .submission import ANSWERS, draft, git_steps
from .tables import as_rows, as_table
from .verification import Verified

__all__ = [
    "ANSWERS",
    "Answer",
    "Refused",
    "Rescore",
    "Standings",
    "Verified",
    "accepted_board",
    "all_standings",
    "as_rows",
    "as_table",
    "check_path",
    "draft",
    "edition_of",
    "git_steps",
    "open_run",
    "open_runs",
    "printable",
    "spot_check",
    "standings",
]
