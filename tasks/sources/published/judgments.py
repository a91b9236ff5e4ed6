"""People's judgments of answers, implicatures and turns, as rows. They hold no participant's id or model's output."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..table import Row
from .parsers import Contents, records_in

_IQAP_ANSWERS = ("definite-yes", "probable-yes", "probable-no", "definite-no")
_SOME = re.compile(r"\bsome\b")
_PRONOUNS = {"EN": ("he", "she"), "ES": ("él", "ella"), "IT": ("egli", "ella"), "ZH": ("他", "她")}
_TAGGED = re.compile(r"<id:([\w-]+)>(.*?)</id>", re.DOTALL)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def iqap(contents: Contents) -> Iterator[Row]:
    (content,) = contents.values()
    for record in records_in(content):
        yield {
            "id": record["Item"],
            "question": _one_line(record["Question"]),
            "answer": _one_line(record["Answer"]),
            **{answer.replace("-", "_"): record[answer] for answer in _IQAP_ANSWERS},
        }


def circa(contents: Contents) -> Iterator[Row]:
    (content,) = contents.values()
    for record in records_in(content, "\t"):
        yield {
            "id": record[""],
            "question": _one_line(record["question-X"]),
            "answer": _one_line(record["answer-Y"]),
            "judgments": tuple(record["judgements"].split("#")),
            "majority": record["goldstandard1"],
        }


def ruis2023(contents: Contents) -> Iterator[Row]:
    # The files' names sort as their items are numbered.
    records = [record for path in sorted(contents) for record in records_in(contents[path])]
    for number, record in enumerate(records, 1):
        yield {
            "id": str(number),
            "question": _one_line(record["Utterance"]),
            "answer": _one_line(record["Response"]),
            "judgments": tuple(record[f"Annotator {rater}"] for rater in range(1, 6)),
            "intended": record["Ground truth"],
        }


def scalar(contents: Contents) -> Iterator[Row]:
    """`before` and `after` are cut at the first "some". The data does not say which was rated, if there are several."""
    items: dict[str, list[dict[str, str]]] = {}
    for record in records_in(contents["scalar/some_database.tsv"], "\t"):
        items.setdefault(record["Item"], []).append(record)
    for item, records in items.items():
        before, *rest = _SOME.split(_one_line(records[0]["Sentence"]))
        after = "some".join(rest)
        yield {
            "id": item,
            "before": before.strip(),
            "after": after.strip(),
            # An insertion after "some" ends in a comma, unless punctuation follows anyway.
            "comma": "," if after.startswith(" ") else "",
            "occurrences": str(len(rest)),
            "ratings": tuple(record["Rating"] for record in records),
        }


def implicit_causality(contents: Contents) -> Iterator[Row]:
    """A row for each verb with the man as its subject, and one with the woman. The files have other nouns too."""
    ((path, content),) = contents.items()
    masculine, feminine = _PRONOUNS[PurePosixPath(path).stem.rpartition("_")[2]]
    for record in records_in(content):
        if record["item"] != "0" or record["isHigh "] != "1":
            continue
        if record["gender"] == "m":
            subject, own, other = "man", masculine, feminine
        else:
            subject, own, other = "woman", feminine, masculine
        # Chinese has no spaces, and elsewhere the pronoun may be part of a later word.
        opening, _, ending = record["sent"].rpartition(f" {own} " if " " in record["sent"] else own)
        yield {
            "verb": record["verb"],
            "subject": subject,
            "opening": opening,
            "subject_pronoun": own,
            "object_pronoun": other,
            "ending": ending,
            "bias": record["bias"],
        }


def dbdc3(contents: Contents, language: str) -> Iterator[Row]:
    """A row for each judged turn of the revised data."""
    (content,) = contents.values()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in sorted(archive.namelist()):
            if name.startswith(f"DBDC3/dbdc3_revised/{language}/") and name.endswith(".log.json"):
                yield from _judged_turns(PurePosixPath(name), archive.read(name))


def _judged_turns(path: PurePosixPath, content: bytes) -> Iterator[Row]:
    split, system = path.parts[-3:-1]
    dialogue = f"{split}_{system}_{path.name.removesuffix('.log.json')}"
    context: list[str] = []
    for number, turn in enumerate(json.loads(content)["turns"]):
        text = _one_line(turn["utterance"])
        if turn["annotations"]:
            yield {
                "id": f"{dialogue}_{number}",
                "dialogue": dialogue,
                "split": split,
                "system": system.partition("_")[0],
                "context": tuple(context),
                "response": text,
                "is_a_reply": "1" if text and context else "0",
                "judgments": tuple(annotation["breakdown"] for annotation in turn["annotations"]),
            }
        if text:
            context.append(text)


def toennis2022(contents: Contents) -> Iterator[Row]:
    ratings: dict[tuple[str, str], list[str]] = {}
    for record in records_in(contents["toennis2022/norm_data.csv"], ";"):
        context_id = f"{record['cond_c']}-{record['target_no']}"
        ratings.setdefault((context_id, record["cond_q"]), []).append(record["expec"])
    for path in ("toennis2022/norm_items_1.txt", "toennis2022/norm_items_2.txt"):
        # Each context is followed by its five questions. The fillers' ratings are not published.
        for tag, text in _TAGGED.findall(contents[path].decode()):
            if re.fullmatch(r"c\d-t\d+|f\d+", tag):
                context_id, context = tag, _one_line(text)
            if (context_id, tag) not in ratings:
                continue
            length, _, story = context_id.partition("-")
            yield {
                "id": tag,
                "context_id": context_id,
                "story": story,
                "context_length": length,
                "context": context,
                "response": _one_line(text),
                "ratings": tuple(ratings[context_id, tag]),
            }
