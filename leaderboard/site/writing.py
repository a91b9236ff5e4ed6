"""Put the site's files in their folder. A file that a build wrote may be replaced; any other is kept."""

import warnings
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from ..runs.outputs import file_hash, set_aside, write_outputs
from ..runs.result import ResultError

_MARK = ".rejoinder-site"
"""Holds the hash of each file of the last build. That of 0.1.0 is empty."""
_COME_AND_GO = ("models/*.html", "tasks/*.html", "rankings/*.*", "figures/*.svg", "published.html")


def check_site_folder(out: Path) -> None:
    if out.exists() and not (out / _MARK).exists() and (not out.is_dir() or any(out.iterdir())):
        raise ResultError(f"{out} holds something other than a Rejoinder site. Give a new or empty folder with --out.")


def write_site(out: Path, texts: Mapping[str, str]) -> None:
    """`texts` has each file by its path in the site. Pages and figures that the board has lost are removed."""
    files = {out / name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    mark = out / _MARK
    out.mkdir(parents=True, exist_ok=True)
    mark.touch()
    built = set(mark.read_text(encoding="utf-8", errors="replace").split())
    write_outputs(files, disposable=built)
    for page in sorted({path for pattern in _COME_AND_GO for path in out.glob(pattern)} - files.keys()):
        if file_hash(page) in built:
            page.unlink()
        else:
            warnings.warn(f"{page} is not a page of this board. It is kept as {set_aside(page)}.", stacklevel=2)
    mark.write_text("".join(f"{sha256(content).hexdigest()}\n" for content in files.values()), encoding="utf-8")
