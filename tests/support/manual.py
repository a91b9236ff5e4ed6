"""The manual's code blocks, for tests that run them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted(path.stem for path in (ROOT / "docs").glob("*.md"))


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def files(name):
    """A block is a file if its name stands alone above it."""
    return dict(re.findall(r"^`([\w.]+)`\n\n```\w+\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE))


def write_files(name):
    for file, content in files(name).items():
        Path(file).write_text(content, encoding="utf-8")


def commands(script):
    """The arguments of each call of rejoinder."""
    calls = re.findall(r"(?:^|&& )rejoinder (.*?)(?: &&.*| > .*)?$", script.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(call, comments=True) for call in calls]
