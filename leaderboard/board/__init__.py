"""The leaderboard: entries, their verification and ranking. Charts are imported only when a site is built."""

from pathlib import Path

from ..pages import printable
from .entry import Answer
from .folder import Refused, accepted_board, check_path
from .ranking import Standings, standings
from .spot_check import Rescore, spot_check
from .submission import ANSWERS, draft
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
    "as_rows",
    "as_table",
    "build",
    "check_path",
    "draft",
    "printable",
    "spot_check",
    "standings",
]


def build(board: Path, out: Path) -> Standings:
    """Write the site of a board's entries into `out`."""
    from .site import build_site, check_site_folder

    check_site_folder(out)
    found = standings(board)
    build_site(found, out)
    return found
