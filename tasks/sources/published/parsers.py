"""The published data sets as rows. Each reader takes the checked files' contents, by path."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import PurePosixPath

from ..readers.cells import parse_list
from ..table import Row

Contents = Mapping[str, bytes]

_COMMENT = re.compile(r"\*.*|<<.*?>>|<.*?>")
_BRACKETING = re.compile(r"\{[A-Z]\b|[{}\[\]+#()]|-?/|--")
_LONE_DASH = re.compile(r"(?<!\S)-(?!\w)")
_DETACHED_PUNCTUATION = re.compile(r"([,.?!]?)(?: [,.?!]+)+")


def kim2022(contents: Contents) -> Iterator[Row]:
    (content,) = contents.values()
    for index, record in enumerate(records_in(content)):
        yield {"id": str(index), **record}


def wallbridge2022(contents: Contents) -> Iterator[Row]:
    (content,) = contents.values()
    for record in records_in(content):
        yield {
            "id": record["q_id"],
            "context_id": record["q_id"].rsplit("_", 2)[0],
            "context": _listed(record["context_text"]),
            "response": record["response_text"].strip(),
            "target": str(int(float(record["target"]))),
            "ratings": _listed(record["all_score"]),
        }


def swda(contents: Contents) -> Iterator[Row]:
    for path, content in contents.items():
        conversation = PurePosixPath(path).stem
        for line in content.decode().splitlines():
            speaker, text, _act = line.split("|")
            yield {"conversation": conversation, "speaker": speaker, "text": text}


def grade(contents: Contents) -> Iterator[Row]:
    (content,) = contents.values()
    context_ids: dict[tuple[str, tuple[str, ...]], str] = {}
    for record in json.loads(content):
        dataset = record["Dataset"].removesuffix("_EVAL")
        context = tuple(turn.strip() for turn in record["Context"].split("|||"))
        yield {
            "id": str(record["ID"]),
            "context_id": context_ids.setdefault((dataset, context), f"{dataset}_{record['ID']}"),
            "dataset": dataset,
            "system": record["DialogModel"],
            "context": context,
            "response": record["Response"].strip(),
            "ratings": _listed(record["HumanScores"]),
        }


def zhang2024(contents: Contents) -> Iterator[Row]:
    ratings = json.loads(contents["zhang2024/turn_overall_ratings.json"])
    context_ids: dict[tuple[str, ...], str] = {}
    for path, content in contents.items():
        if not path.endswith("_text.txt"):
            continue
        dataset = PurePosixPath(path).name.removesuffix("_text.txt")
        for line, rating in zip(content.decode().splitlines(), ratings[dataset], strict=True):
            identifier, *context, response = (cell.strip() for cell in line.split("\t"))
            yield {
                "id": identifier,
                "context_id": context_ids.setdefault((dataset, *context), identifier),
                "dataset": dataset,
                "context": tuple(context),
                "response": response,
                "mean_rating": str(rating),
            }


def swbd_coh(contents: Contents) -> Iterator[Row]:
    turns = {PurePosixPath(path).stem: _raw_turns(data) for path, data in contents.items() if path.endswith(".csv")}
    for context_id, annotation in json.loads(contents["swbd_coh/coh_annotations.json"]).items():
        candidates = annotation["info"]["candidates_info"]
        (original,) = (candidate for candidate in candidates if candidate["cand_type"] == "original")
        context = tuple(filter(None, map(spoken_words, turns[original["dialog_id"]][: original["turn_idx"]])))
        for candidate in candidates:
            response = spoken_words(turns[candidate["dialog_id"]][candidate["turn_idx"]])
            if not response:
                continue  # A turn with no words has no tokens to score.
            yield {
                "id": f"{context_id}_{candidate['cand_type']}",
                "context_id": context_id,
                "conversation": _conversation_number(original["dialog_id"]),
                "response_conversation": _conversation_number(candidate["dialog_id"]),
                "context": context,
                "response": response,
                "candidate_type": candidate["cand_type"].partition("__")[0],
                "target": "1" if candidate is original else "0",
                "ratings": tuple(rating["score"] for rating in candidate["annotators_info"]),
            }


def spoken_words(lines: list[str]) -> str:
    """A turn without its transcription marks. Fillers and restarts were spoken, so their words stay."""
    text = " ".join(_COMMENT.sub(" ", line) for line in lines)
    text = " ".join(_LONE_DASH.sub(" ", _BRACKETING.sub(" ", text)).split())
    # A removed mark strands its punctuation, as in "Yes, <laughter>.": keep the last one, attached to the word.
    return _DETACHED_PUNCTUATION.sub(lambda run: run[0][-1] if run[1] in ("", ",") else run[1], text).lstrip(",.?! ")


def _raw_turns(content: bytes) -> list[list[str]]:
    by_caller = groupby(records_in(content), key=lambda record: record["caller"])
    return [[record["text"] for record in turn] for _, turn in by_caller]


def _conversation_number(dialog_id: str) -> str:
    return dialog_id.removesuffix(".utt").rpartition("_")[2]


def records_in(content: bytes, separator: str = ",") -> Iterator[dict[str, str]]:
    return csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator)


def _listed(literal: str) -> tuple[str, ...]:
    values = parse_list(literal)
    assert values is not None, "the file's hash was checked, so its lists are well formed"
    return values
