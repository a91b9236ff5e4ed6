"""Which published files there are, where they come from and what they must hash to."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from posixpath import normpath
from urllib.parse import quote

FILE_HOST = "https://raw.githubusercontent.com"
ARCHIVE_HOST = "https://github.com"


@dataclass(frozen=True)
class PublishedFile:
    path: str
    """Where it lies in a data folder."""
    sha256: str
    repository: str
    commit: str
    path_in_repository: str

    @property
    def url(self) -> str:
        return f"{FILE_HOST}/{self.repository}/{self.commit}/{quote(self.path_in_repository)}"

    @property
    def archive_url(self) -> str:
        return f"{ARCHIVE_HOST}/{self.repository}/archive/{self.commit}.tar.gz"


def listed(path: str) -> list[PublishedFile]:
    """The file at `path`, or all the files in that folder, in sorted order."""
    return [file for file in _manifest() if file.path == path or file.path.startswith(f"{path}/")]


@cache
def _manifest() -> list[PublishedFile]:
    entries = []
    for line in files(__package__).joinpath("manifest.tsv").read_text(encoding="utf-8").splitlines():
        match line.split("\t"):
            case [folder, repository, commit, their_folder]:
                pass
            case [name, digest]:
                their_path = normpath(f"{their_folder}/{name}")  # The folder "." is the repository's root.
                entries.append(PublishedFile(f"{folder}/{name}", digest, repository, commit, their_path))
            case [name, digest, their_name]:
                their_path = f"{their_folder}/{their_name}"
                entries.append(PublishedFile(f"{folder}/{name}", digest, repository, commit, their_path))
    return sorted(entries, key=lambda file: file.path)
