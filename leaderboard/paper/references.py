"""BibTeX entries: those of `references.bib`, and ones made from what a run records."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from ..markup import bibtex
from ..runs.result import ModelRecord


class BibEntry(NamedTuple):
    key: str
    bibtex: str
    citation: str = ""
    """In running text. The model and the software have none, since the sentence itself names them."""


def _papers() -> dict[str, BibEntry]:
    text = Path(__file__).with_suffix(".bib").read_text(encoding="utf-8")
    found = re.findall(r"^% (.+)\n(@\w+\{(\w+),\n(?:.+\n)+?\})", text, re.MULTILINE)
    return {key: BibEntry(key, entry, citation) for citation, entry, key in found}


PAPERS = _papers()


def entries_of_citation(citation: str) -> list[BibEntry]:
    """The papers that we know in a task's `citation`, and an entry with whatever else it says."""
    rest = " ".join(citation.split())
    known = []
    for paper in PAPERS.values():
        authors_and_year, _, title = paper.citation.partition("). ")
        credit = f"{authors_and_year})" if title else paper.citation
        if credit in rest:
            known.append(paper._replace(citation=credit))
            rest = rest.removeprefix(paper.citation).strip() if title else rest
    if not rest:
        return known
    # A style sorts and labels an entry that has no author by its `key`.
    label = " ".join(re.split(r"[,;.(]", rest)[0].split()[:3]) or "Data"
    return [*known, _misc(_key(label, rest), key=label, note=rest)._replace(citation=rest)]


def model_entry(name: str, model: ModelRecord) -> BibEntry | None:
    """Only a model from the Hub has a commit, and so a place where a reader can find it."""
    if not model.commit:
        return None
    where = {"howpublished": "Hugging Face Hub", "note": f"Commit {model.commit}"}
    return _misc(_key(name, model.commit), key=name, title=name, **where)


def software_entry(version: str) -> BibEntry:
    key = "rejoinder-" + re.sub(r"[^\w.]", "-", version, flags=re.ASCII)
    return _misc(key, key="Rejoinder", title="Rejoinder", note=f"Software, version {version}")


def _misc(key: str, /, **fields: str) -> BibEntry:
    lines = [f"@misc{{{key},"]
    for name, text in fields.items():
        # The inner braces keep a title's capitals.
        value = f"{{{bibtex(text)}}}" if name == "title" else bibtex(text)
        lines.append(f"  {name} = {{{value}}},")
    return BibEntry(key, "\n".join([*lines, "}"]))


def _key(label: str, content: str) -> str:
    """The same source has the same key in every run's references, so that they can be merged."""
    words = re.findall(r"[a-z0-9]+", label.lower())
    return "-".join([*words[:4], hashlib.sha256(content.encode(errors="replace")).hexdigest()[:6]])
