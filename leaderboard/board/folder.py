"""A board is a folder of entries."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rejoinder.tasks import suggest

from ..editions import EDITION_FILE, Edition, builtin_editions, read_edition
from ..runs.description import have_same_weights, identity
from ..runs.files import RESULT
from ..runs.result import ResultError
from .entry import ENTRY, read_entry, read_submission
from .stored_figures import check_stored_figures
from .storing import stepped_aside
from .verification import Verified, verify

_IN_A_CLONE = Path("leaderboard", "results")


class Refused(NamedTuple):
    folder: Path
    reason: str


def accepted_board() -> Path:
    """That of the clone that you are in, or else the one that was installed."""
    if (_IN_A_CLONE.parent / "result.schema.json").is_file():
        return _IN_A_CLONE
    return Path(__file__).resolve().parents[1] / "results"


def editions_of(board: Path) -> list[Edition]:
    """A lab's board may hold an edition of its own. The accepted results never do: a pull request could add one."""
    own = board / EDITION_FILE
    if own.is_file() and board.resolve() != accepted_board().resolve():
        return read_edition(own).rankings()
    return [ranking for edition in builtin_editions() for ranking in edition.rankings()]


def edition_of(board: Path, name: str | None = None) -> Edition:
    """By default the board's own edition, or else the standard one."""
    editions = editions_of(board)
    if name is None:
        return default_edition(editions)
    for edition in editions:
        if edition.name == name:
            return edition
    raise ResultError(f"This board has no edition '{name}'. {suggest(name, [each.name for each in editions])}")


def default_edition(editions: Sequence[Edition]) -> Edition:
    return next((edition for edition in editions if edition.name == "standard"), editions[0])


def entry_folders(board: Path) -> list[Path]:
    if not board.is_dir():
        if board == accepted_board():
            return []
        raise ResultError(f"There is no board folder {board}. `rejoinder submit --board` makes one.")
    if is_submission(board):
        raise ResultError(f"{board} is a single run or entry. A board is the folder that holds the entries.")
    folders = [path for path in board.iterdir() if not path.name.startswith(".") and not path.is_file()]
    return sorted([*folders, *stepped_aside(board)], key=lambda folder: folder.name)


def is_submission(path: Path) -> bool:
    # An entry with a file missing is still an entry, but a stray file must not hide a board's entries.
    marked = (path / RESULT).exists() or (path / ENTRY).exists()
    return path.is_file() or (marked and not any(path.glob(f"*/{ENTRY}")))


def check_board(board: Path, edition: Edition) -> Iterator[Verified | Refused]:
    """A verdict for each entry. Of two duplicates, the later in the alphabet is refused."""
    seen = Seen()
    for folder in entry_folders(board):
        try:
            with _collector_paused():
                entry = verify(read_entry(folder), edition)
            seen.add(entry)
        except (ResultError, OSError) as error:
            yield Refused(folder, str(error))
        else:
            yield entry


@contextmanager
def _collector_paused() -> Iterator[None]:
    """An entry's many short-lived records would set off one sweep of the whole board after another."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def check_path(path: Path, edition: Edition | None = None) -> Iterator[Verified | Refused]:
    """Verify a run, an entry or a whole board in full: by `edition`, or else by that of the board that it is in."""
    if not is_submission(path):
        if path != accepted_board():
            if not path.exists():
                raise ResultError(f"There is no {path}. Give the folder of a run, an entry or a board.")
            if not entry_folders(path):
                raise ResultError(f"{path} holds no {RESULT} and no entries. If its run was stopped, run it again.")
        yield from map(_with_figures_checked, check_board(path, edition or edition_of(path)))
        return
    folder = path if path.is_dir() else path.parent
    try:
        yield _with_figures_checked(verify(read_submission(path), edition or edition_of(folder.absolute().parent)))
    except ResultError as error:
        yield Refused(path, str(error))


def _with_figures_checked(verdict: Verified | Refused) -> Verified | Refused:
    try:
        if isinstance(verdict, Verified):
            check_stored_figures(verdict)
    except ResultError as error:
        return Refused(verdict.folder, str(error))
    return verdict


def verdicts_on(board: Path, edition: Edition) -> list[Verified | Refused]:
    """As `check_board`, but without the entries' records, so that all of them fit in memory."""
    return [replace(each, records={}) if isinstance(each, Verified) else each for each in check_board(board, edition)]


class Seen:
    """The entries so far, none of which duplicates another."""

    def __init__(self, entries: Iterable[Verified] = ()) -> None:
        self._entries = {identity(entry.result.model): entry for entry in entries}

    def add(self, entry: Verified) -> None:
        key, name = identity(entry.result.model), entry.name.casefold()
        if key in self._entries:
            twin = self._entries[key]
            raise ResultError(f"It is a duplicate of {twin.slug}: the same checkpoint and options. Keep one.")
        for other in self._entries.values():
            if _same_scores(entry, other):
                raise ResultError(f"It is a duplicate of {other.slug}: the scores are the same. Keep one.")
            if name == other.name.casefold():
                raise ResultError(f"{other.slug} is already named '{other.name}'. Choose another name with --name.")
        self._entries[key] = replace(entry, records={})


def _same_scores(entry: Verified, other: Verified) -> bool:
    mine, theirs = entry.score_hashes, other.score_hashes
    if not (mine and theirs and (mine <= theirs or theirs <= mine)):
        return False
    # An option changes only some tasks' scores, so one checkpoint's entries may agree on the rest.
    return mine == theirs or not have_same_weights(entry.result.model, other.result.model)
