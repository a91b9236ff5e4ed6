"""Compute the tests' reference scores the plain, slow way. Run: python scripts/reference_scores.py FOLDER

It follows the protocols in docs/tasks.md and shares no code with Rejoinder, so that the two can check each other.
Every score comes from unpadded forward passes over one text at a time, in float32 on the CPU.

    MODEL/auxiliary.csv    the causal sentence score, or the log-probability of the auxiliary at its masked slot
    MODEL/header.csv       a masked model's mean pseudo-log-likelihood, for every 30th item
    MODEL/switchboard.csv  each rated response's token count and surprisal measures; likewise dailydialog.csv
    metrics.json           the task metrics that follow from those files
"""

import argparse
import ast
import csv
import json
import os
import tempfile
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch
from scipy.stats import spearmanr
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

IS_MASKED = {"distilbert/distilgpt2": False, "distilbert/distilroberta-base": True}
FRAMES = {"appositive": "{subj}, who {vp1}, {vp2}", "conjunction": "{subj} {vp1} and {vp2}"}
HEADERS = {"no": "No", "wait_no": "Wait no"}
AUXILIARIES = ("did", "does", "has", "is", "was", "would")
RATED_TASKS = {"switchboard": "turn_plausibility", "dailydialog": "turn_plausibility_dailydialog"}
MEASURES = ("total", "mean", "relative", "max", "var", "relative_total")
ITEMS_PER_HEADER_ITEM = 30

Record = dict[str, Any]


class Scorer:
    def __init__(self, name: str) -> None:
        self.masked = IS_MASKED[name]
        loader: Any = AutoModelForMaskedLM if self.masked else AutoModelForCausalLM
        self.model = loader.from_pretrained(name, dtype=torch.float32).eval()
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name)

    def logits(self, ids: list[int]) -> Any:
        with torch.no_grad():
            return self.model(torch.tensor([ids])).logits[0]

    def logprobs(self, ids: list[int], positions: list[int]) -> list[float]:
        """The log-probability of the token at each position, given those before it or, if masked, all the others."""
        if not self.masked:
            logits = self.logits(ids)
            return [float(logits[position - 1].log_softmax(-1)[ids[position]]) for position in positions]
        logprobs = []
        for position in positions:
            masked_ids = list(ids)
            masked_ids[position] = self.tokenizer.mask_token_id
            logprobs.append(float(self.logits(masked_ids)[position].log_softmax(-1)[ids[position]]))
        return logprobs

    def sentence_mean(self, text: str) -> float:
        encoded = self.tokenizer(text, return_special_tokens_mask=True)
        ids = encoded["input_ids"]
        # Position 0 is a masked model's start token, or the first token that a causal model leaves unscored.
        positions = [position for position in range(1, len(ids)) if not encoded["special_tokens_mask"][position]]
        return fmean(self.logprobs(ids, positions))

    def slot(self, text: str, start: int) -> float:
        """The log-probability of the token that holds the character at `start`."""
        encoded = self.tokenizer(text)
        return self.logprobs(encoded["input_ids"], [encoded.char_to_token(start)])[0]

    def surprisals(self, turns: list[str], response: str) -> list[float]:
        context = "".join(f"{turn}\n" for turn in turns)
        encoded = self.tokenizer(context + response, add_special_tokens=self.masked, return_offsets_mapping=True)
        ids = encoded["input_ids"]
        ends = [end for _, end in encoded["offset_mapping"]]
        if not self.masked:
            ids = [self.tokenizer.bos_token_id, *ids]
            ends = [0, *ends]
        positions = [position for position, end in enumerate(ends) if end > len(context)]
        return [-logprob for logprob in self.logprobs(ids, positions)]


def rejection(item: Record, frame: str, header: str, auxiliary: str) -> str:
    claim = FRAMES[frame].format(**item)
    return f'{item["name1"]} said, "{claim}," and {item["name2"]} replied, "{header}, {item["prn"]} {auxiliary} not."'


def auxiliary_scores(scorer: Scorer, items: list[Record]) -> Iterator[Record]:
    for number, item in enumerate(items):
        for frame, header in product(FRAMES, HEADERS.values()):
            auxiliaries = AUXILIARIES if frame == "appositive" else (item["verb1"], item["verb2"])
            for auxiliary in auxiliaries:
                text = rejection(item, frame, header, auxiliary)
                if scorer.masked:
                    score = scorer.slot(text, text.rindex(f"{auxiliary} not."))
                else:
                    score = scorer.sentence_mean(text)
                yield {"item": number, "frame": frame, "header": header, "aux": auxiliary, "score": f"{score:.5f}"}


def header_scores(scorer: Scorer, items: list[Record]) -> Iterator[Record]:
    for number in range(0, len(items), ITEMS_PER_HEADER_ITEM):
        item = items[number]
        for header, auxiliary in product(HEADERS.values(), (item["verb1"], item["verb2"])):
            score = scorer.sentence_mean(rejection(item, "appositive", header, auxiliary))
            yield {"item": number, "header": header, "aux": auxiliary, "score": f"{score:.5f}"}


def response_scores(scorer: Scorer, pairs: list[Record]) -> Iterator[Record]:
    for pair in pairs:
        turns = [turn.strip() for turn in ast.literal_eval(pair["context_text"])]
        response = pair["response_text"].strip()
        in_context = scorer.surprisals(turns, response)
        alone = scorer.surprisals([], response)
        squared_steps = [(later - earlier) ** 2 for earlier, later in pairwise(in_context)]
        measures = {
            "total": sum(in_context),
            "mean": fmean(in_context),
            "relative": fmean(in_context) - fmean(alone),
            "max": max(in_context),
            "var": fmean(squared_steps) if squared_steps else 0.0,
            "relative_total": sum(in_context) - sum(alone),
        }
        rounded = {name: f"{value:.5f}" for name, value in measures.items()}
        yield {"q_id": pair["q_id"], "tokens": len(in_context), **rounded}


def beats(one: float, other: float) -> float:
    """A tie earns half. The scores have five decimals, so anything finer is the noise of subtracting them."""
    difference = round(one - other, 5)
    if difference == 0:
        return 0.5
    return float(difference > 0)


def top_credit(scores: dict[str, float], correct: set[str], count: int) -> float:
    """Whether the best `count` candidates are all correct, averaged over the ways to break a tie."""
    highest = sorted(scores.values())[-count:]
    credits = []
    for chosen in combinations(scores, count):
        if sorted(scores[name] for name in chosen) == highest:
            credits.append(float(correct.issuperset(chosen)))
    return fmean(credits)


def item_credits(item: Record, records: list[Record], masked: bool) -> dict[tuple[str, str], float]:
    """What one item earns, by task and metric."""
    credits = {}
    main_advantage = {}
    verb1 = item["verb1"]
    verb2 = item["verb2"]
    scores: dict[tuple[str, str], dict[str, float]] = {}
    for record in records:
        scores.setdefault((record["frame"], record["header"]), {})[record["aux"]] = float(record["score"])
    for level, header in HEADERS.items():
        appositive = scores["appositive", header]
        conjunction = scores["conjunction", header]
        main_advantage[level] = appositive[verb2] - appositive[verb1]
        credits["target_preference", f"at_issue_{level}"] = beats(appositive[verb2], appositive[verb1])
        credits["conjunction_recency", f"recent_{level}"] = beats(conjunction[verb2], conjunction[verb1])
        credits["ellipsis", f"top1_{level}"] = top_credit(appositive, {verb1, verb2}, 1)
        credits["ellipsis", f"top2_{level}"] = top_credit(appositive, {verb1, verb2}, 2)
    credits["target_preference", "stronger_with_no"] = beats(main_advantage["no"], main_advantage["wait_no"])
    # A masked model's header preference needs whole-sentence scores, and header.csv has only a sample of those.
    if not masked:
        no = scores["appositive", "No"]
        wait_no = scores["appositive", "Wait no"]
        credits["header_preference", "wait_no_not_at_issue"] = beats(wait_no[verb1], no[verb1])
        credits["header_preference", "wait_no_at_issue"] = beats(wait_no[verb2], no[verb2])
        credits["header_preference", "contrast"] = beats(wait_no[verb1] - no[verb1], wait_no[verb2] - no[verb2])
    return credits


def rejection_metrics(items: list[Record], records: list[Record], masked: bool) -> dict[str, Record]:
    credits = []
    for number, item in enumerate(items):
        own = [record for record in records if int(record["item"]) == number]
        credits.append(item_credits(item, own, masked))
    metrics: dict[str, Record] = {}
    for task, metric in credits[0]:
        share = fmean(earned[task, metric] for earned in credits)
        metrics.setdefault(task, {})[metric] = round(share, 4)
    return metrics


def correlations(pairs: list[Record], records: list[Record]) -> Record:
    """Each measure's Spearman correlation with the median rating, or None where a few items leave it undefined."""
    rating_of = {pair["q_id"]: median(ast.literal_eval(pair["all_score"])) for pair in pairs}
    ratings = [rating_of[record["q_id"]] for record in records]
    metrics: Record = {}
    for measure in MEASURES:
        values = [float(record[measure]) for record in records]
        if len(set(values)) > 1 and len(set(ratings)) > 1:
            metrics[f"spearman_{measure}"] = round(float(spearmanr(values, ratings).statistic), 4)
        else:
            metrics[f"spearman_{measure}"] = None
    return metrics


def all_metrics(folder: Path, items: list[Record], rated: dict[str, list[Record]]) -> dict[str, dict[str, Record]]:
    """The metrics of the scores in `folder`, by model and task."""
    metrics = {}
    for model, masked in IS_MASKED.items():
        scores = folder / Path(model).name
        metrics[model] = rejection_metrics(items, read_csv(scores / "auxiliary.csv"), masked)
        for corpus, task in RATED_TASKS.items():
            metrics[model][task] = correlations(rated[corpus], read_csv(scores / f"{corpus}.csv"))
    return metrics


def read_csv(path: Path) -> list[Record]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_csv(path: Path, scored: Iterator[Record]) -> None:
    print(f"Scoring {path.parent.name}/{path.name}.", flush=True)
    records = list(scored)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)


def read_published(data: Path, limit: int | None) -> tuple[list[Record], dict[str, list[Record]]]:
    """The rejection items, and the rated pairs of each corpus."""
    items = read_csv(data / "kim2022" / "used_items.csv")[:limit]
    rated = {corpus: read_csv(data / "wallbridge2022" / f"{corpus}_results_is.csv")[:limit] for corpus in RATED_TASKS}
    return items, rated


def write_reference(folder: Path, items: list[Record], rated: dict[str, list[Record]]) -> None:
    for model in IS_MASKED:
        scorer = Scorer(model)
        scores = folder / Path(model).name
        scores.mkdir(parents=True)
        write_csv(scores / "auxiliary.csv", auxiliary_scores(scorer, items))
        if scorer.masked:
            write_csv(scores / "header.csv", header_scores(scorer, items))
        for corpus, pairs in rated.items():
            write_csv(scores / f"{corpus}.csv", response_scores(scorer, pairs))
    metrics = all_metrics(folder, items, rated)
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=1), encoding="utf-8")


def main(command_line: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where to write; it appears only when it is complete")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("REJOINDER_DATA_DIR"),
        help="the folder that `rejoinder data fetch` filled (default: REJOINDER_DATA_DIR)",
    )
    parser.add_argument("--items", type=int, metavar="N", help="score only the first N items and rated pairs")
    arguments = parser.parse_args(command_line)
    if arguments.folder.exists():
        parser.error(f"{arguments.folder} already exists. Name a new folder, or remove this one.")
    if arguments.items is not None and arguments.items < 1:
        parser.error("--items must be at least 1.")
    if arguments.data is None:
        parser.error("give --data, or set REJOINDER_DATA_DIR, to a folder from `rejoinder data fetch FOLDER --all`.")
    try:
        items, rated = read_published(arguments.data, arguments.items)
    except FileNotFoundError as error:
        parser.error(f"there is no {error.filename}. Run `rejoinder data fetch {arguments.data} --all`.")
    arguments.folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="unfinished-reference-", dir=arguments.folder.parent) as unfinished:
        draft = Path(unfinished) / "scores"
        write_reference(draft, items, rated)
        draft.rename(arguments.folder)


if __name__ == "__main__":
    main()
