"""Two rules for every file that a command writes: it replaces no input, and what it does replace is kept."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from rejoinder.tasks import TaskError, atomic

from .files import ITEMS, PACKED_ITEMS, RESULT, TOKENS, Run
from .result import Result, ResultError

EARLIER = "earlier"


class Inputs(NamedTuple):
    """What a command reads, or what its runs were made from."""

    files: Collection[Path] = ()
    hashes: Collection[str] = ()
    """Of data files. A result says what they held, and not where they are."""
    names: Collection[str] = ()
    """Of data files that may have been edited since, so that their hashes are unknown."""

    def include(self, path: Path) -> bool:
        if not path.is_file():
            return False
        if any(file.exists() and path.samefile(file) for file in self.files):
            return True
        return path.resolve().name in self.names or file_hash(path) in self.hashes


def data_of(results: Iterable[Result]) -> Inputs:
    tasks = [task for result in results for task in result.tasks.values()]
    return Inputs(hashes={digest for task in tasks for digest in task.data_hashes.values()})


def inputs_of(runs: Collection[Run]) -> Inputs:
    """The runs' own files, their task files, and their data as it was and as it is."""
    files = [run.folder / name for run in runs for name in (RESULT, ITEMS, PACKED_ITEMS, TOKENS)]
    hashes = set(data_of(run.result for run in runs).hashes)
    names: set[str] = set()
    for run in runs:
        for name, recorded in run.result.tasks.items():
            try:
                task = run.task(name)
            except (TaskError, ResultError):
                names.update(Path(file).name for file in recorded.data_hashes)
            else:
                files.append(task.path)
                hashes.update(task.data_hashes.values())
    return Inputs(files, hashes, names)


def check_output(path: Path, inputs: Inputs) -> None:
    if path.is_dir():
        raise ResultError(f"{path} is a folder. Give --out the name of a file.")
    if inputs.include(path):
        raise ResultError(f"{path} is an input, or a copy of one, so it was not replaced. Choose another --out.")


def write_outputs(files: Mapping[Path, bytes], disposable: Collection[str] = ()) -> None:
    """A file in the way moves to `earlier/`, unless it is empty, equal to the new one or of a `disposable` hash."""
    moved: dict[Path, list[Path]] = {}
    for given, content in files.items():
        if given.is_fifo() or given.is_char_device():
            given.write_bytes(content)  # A pipe or a device holds nothing to keep, and must stay what it is.
            continue
        path = given.resolve() if given.is_symlink() else given
        with folder_lock(path.parent), atomic(path) as draft:
            draft.write_bytes(content)
            worthless = (sha256(content).hexdigest(), sha256(b"").hexdigest(), *disposable)
            if path.exists() and file_hash(path) not in worthless:
                kept = set_aside(path)
                moved.setdefault(kept.parent, []).append(kept)
    for folder, kept_files in moved.items():
        if len(kept_files) == 1:
            warnings.warn(f"A file was replaced. What it held is kept as {kept_files[0]}.", stacklevel=2)
        else:
            warnings.warn(f"{len(kept_files)} files were replaced. What they held is kept in {folder}.", stacklevel=2)


def set_aside(path: Path) -> Path:
    """Into a subfolder, where a script that reads `*.csv` will not take it for more data."""
    kept = path.parent / EARLIER / f"{path.stem}-{file_hash(path)[:12]}{path.suffix}"
    kept.parent.mkdir(exist_ok=True)
    return path.replace(kept)


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Makes writers take turns, and leaves no file behind in a folder of the user's."""
    path = folder / ".rejoinder.lock"
    with FileLock(path):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
