"""BibTeX entries. A paper has a full entry only where we have checked its title, authors and venue."""

import hashlib
import re
from typing import NamedTuple

from ..markup import bibtex
from ..runs.result import ModelRecord


class BibEntry(NamedTuple):
    key: str
    kind: str
    credit: str
    """How running text names it."""
    fields: dict[str, str]

    def as_bibtex(self) -> str:
        lines = [f"@{self.kind}{{{self.key},"]
        for name, text in self.fields.items():
            # The inner braces keep a title's capitals.
            value = f"{{{bibtex(text)}}}" if name == "title" else bibtex(text)
            lines.append(f"  {name} = {{{value}}},")
        return "\n".join([*lines, "}"])


def _paper(key: str, credit: str, author: str, title: str, venue: str) -> BibEntry:
    fields = {"author": author, "title": title, "booktitle": f"Proceedings of {venue}", "year": key[-4:]}
    return BibEntry(key, "inproceedings", credit, fields)


PSEUDO_LIKELIHOOD = _paper(
    "salazar2020",
    "Salazar et al. (2020)",
    "Salazar, Julian and Liang, Davis and Nguyen, Toan Q. and Kirchhoff, Katrin",
    "Masked Language Model Scoring",
    "the 58th Annual Meeting of the Association for Computational Linguistics",
)
WITHIN_WORD_MASKING = _paper(
    "kauf2023",
    "Kauf & Ivanova (2023)",
    "Kauf, Carina and Ivanova, Anna",
    "A Better Way to Do Masked Language Model Scoring",
    "the 61st Annual Meeting of the Association for Computational Linguistics (Volume 2: Short Papers)",
)
_OF_TASKS = (
    _paper(
        "kim2022",
        "Kim, Yu & Ettinger (2022)",
        "Kim, Sanghee J. and Yu, Lang and Ettinger, Allyson",
        '"No, they did not": Dialogue response dynamics in pre-trained language models',
        "COLING",
    ),
    _paper(
        "wallbridge2023",
        "Wallbridge, Bell & Lai (2023)",
        "Wallbridge, Sarenne and Bell, Peter and Lai, Catherine",
        "Do dialogue representations align with perception? An empirical study",
        "EACL",
    ),
    _paper(
        "louis2020",
        "Louis, Roth & Radlinski (2020)",
        "Louis, Annie and Roth, Dan and Radlinski, Filip",
        '"I\'d rather just go to bed": Understanding Indirect Answers',
        "the 2020 Conference on Empirical Methods in Natural Language Processing (EMNLP)",
    ),
    _paper(
        "cervone2020",
        "Cervone & Riccardi (2020)",
        "Cervone, A. and Riccardi, G.",
        "Is this Dialogue Coherent? Learning from Dialogue Acts and Entities",
        "the 21st Annual SIGdial Meeting on Discourse and Dialogue",
    ),
)


def entries_of_citation(citation: str) -> list[BibEntry]:
    """The papers that we know in a task's `citation`, and an entry with whatever else it says."""
    citation = " ".join(citation.split())
    if not citation:
        return []
    known = [paper for paper in _OF_TASKS if paper.credit in citation]
    for paper in known:
        venue = paper.fields["booktitle"].removeprefix("Proceedings of ")
        citation = citation.removeprefix(f"{paper.credit}. {paper.fields['title']}. {venue}.").strip()
    if not citation:
        return known
    # A style sorts and labels an entry that has no author by its `key`.
    label = " ".join(re.split(r"[,;.(]", citation)[0].split()[:3]) or "Data"
    return [*known, BibEntry(_key(label, citation), "misc", "", {"key": label, "note": citation})]


def model_entry(name: str, model: ModelRecord) -> BibEntry | None:
    """Only a model from the Hub has a commit, and so a place where a reader can find it."""
    if not model.commit:
        return None
    fields = {"key": name, "title": name, "howpublished": "Hugging Face Hub", "note": f"Commit {model.commit}"}
    return BibEntry(_key(name, model.commit), "misc", "", fields)


def software_entry(version: str) -> BibEntry:
    fields = {"key": "Rejoinder", "title": "Rejoinder", "note": f"Software, version {version}"}
    return BibEntry("rejoinder-" + re.sub(r"[^\w.]", "-", version, flags=re.ASCII), "misc", "", fields)


def _key(label: str, content: str) -> str:
    """The same source has the same key in every run's references, so that they can be merged."""
    words = re.findall(r"[a-z0-9]+", label.lower())
    return "-".join([*words[:4], hashlib.sha256(content.encode(errors="replace")).hexdigest()[:6]])
