"""Published files, checked by SHA-256: from the user's data folder, else the cache, else a download."""

import io
import os
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from ... import limits
from ...errors import TaskError
from ...files import atomic, cache_folder
from .manifest import PublishedFile

_MOST_SINGLE_DOWNLOADS = 25
"""Past this many missing files, one archive of the repository is quicker."""


def read_published(wanted: Sequence[PublishedFile]) -> dict[str, bytes]:
    """Each file's content by its path. The bytes that were checked are the bytes returned."""
    return _gather(wanted, download_to=_cache())


def copy_published(wanted: Sequence[PublishedFile], folder: Path) -> list[Path]:
    """Make `folder` hold these files, replacing any that is damaged."""
    missing = [file for file in wanted if _intact(file, folder) is None]
    contents = _gather(missing, download_to=folder)
    for file in missing:
        if _intact(file, folder) is None:
            _save(folder / file.path, contents[file.path])
    return [folder / file.path for file in wanted]


def _cache() -> Path:
    return cache_folder() / "data"


def _gather(wanted: Sequence[PublishedFile], download_to: Path) -> dict[str, bytes]:
    setting = os.environ.get("REJOINDER_DATA_DIR")
    own = Path(setting).expanduser() if setting else None
    if own and own.resolve() == download_to.resolve() != _cache().resolve():
        own = None  # This folder is being prepared, so a wrong file in it is to be replaced, not refused.
    cache = _cache()
    found = {file.path: (own and _users_copy(file, own)) or _intact(file, cache) for file in wanted}
    for file, content in _download([file for file in wanted if found[file.path] is None], download_to):
        _save(download_to / file.path, content)
        found[file.path] = content
    return {path: content for path, content in found.items() if content is not None}


def _matches(file: PublishedFile, content: bytes) -> bool:
    return sha256(content).hexdigest() == file.sha256


def _intact(file: PublishedFile, folder: Path) -> bytes | None:
    try:
        content = (folder / file.path).read_bytes()
    except OSError:
        return None
    return content if _matches(file, content) else None


def _users_copy(file: PublishedFile, folder: Path) -> bytes | None:
    path = folder / file.path
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise TaskError(f"Cannot read {path} in REJOINDER_DATA_DIR: {error.strerror}.") from None
    if not _matches(file, content):
        raise TaskError(
            f"{path} is not the published file: its SHA-256 is {sha256(content).hexdigest()}, not {file.sha256}. "
            f"Delete it, or replace it with {file.url}, without opening and saving it."
        )
    return content


def _save(path: Path, content: bytes) -> None:
    try:
        with atomic(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        way_out = "Set REJOINDER_CACHE_DIR to" if path.is_relative_to(_cache()) else "Choose"
        raise TaskError(f"Cannot write {path}: {error.strerror}. {way_out} a folder you can write to.") from None


def _download(missing: Sequence[PublishedFile], folder: Path) -> Iterator[tuple[PublishedFile, bytes]]:
    by_archive: dict[str, list[PublishedFile]] = {}
    for file in missing:
        by_archive.setdefault(file.archive_url, []).append(file)
    for members in by_archive.values():
        if len(members) > _MOST_SINGLE_DOWNLOADS:
            yield from _from_archive(members, folder)
        else:
            for index, file in enumerate(members):
                yield file, _single(file, members[index:], folder)


def _single(file: PublishedFile, still_missing: Sequence[PublishedFile], folder: Path) -> bytes:
    content = _get(file.url, still_missing, folder)
    if not _matches(file, content):
        raise _failure(file.url, "what arrived has the wrong SHA-256", still_missing, folder)
    return content


def _from_archive(members: Sequence[PublishedFile], folder: Path) -> Iterator[tuple[PublishedFile, bytes]]:
    """Nothing is extracted: members are read by name, and saved only under the manifest's own paths."""
    url = members[0].archive_url
    waiting = {file.path_in_repository: file for file in members}
    packed = io.BytesIO(_get(url, members, folder))
    try:
        with tarfile.open(fileobj=packed, mode="r:gz") as archive:
            for member in archive:
                name = member.name.partition("/")[2]
                if name in waiting and member.isfile() and member.size <= limits.DATA_FILE_BYTES:
                    stream = archive.extractfile(member)
                    content = stream.read() if stream else b""
                    if _matches(waiting[name], content):
                        yield waiting.pop(name), content
    except (OSError, EOFError, tarfile.TarError, zlib.error):
        raise _failure(url, "the archive is damaged", list(waiting.values()) or members, folder) from None
    if waiting:
        cause = f"its {next(iter(waiting))} is missing or has the wrong SHA-256"
        raise _failure(url, cause, list(waiting.values()), folder)


def _get(url: str, missing: Sequence[PublishedFile], folder: Path) -> bytes:
    # Most commands download nothing, and need not wait for `requests` to be imported.
    from .download import DownloadError, download

    try:
        return download(url)
    except DownloadError as error:
        raise _failure(url, str(error), missing, folder) from None


def _failure(url: str, cause: str, missing: Sequence[PublishedFile], folder: Path) -> TaskError:
    first = missing[0]
    others = f", and likewise the {len(missing) - 1:,} other files from that repository" if missing[1:] else ""
    return TaskError(
        f"Could not download {url}: {cause}.\n"
        f"Save {'it' if url == first.url else first.url} as {folder / first.path}{others}; or run "
        "`rejoinder data fetch FOLDER` on a machine with a network and set REJOINDER_DATA_DIR to a copy of FOLDER.\n"
        "`--suite bundled` needs no download."
    )
