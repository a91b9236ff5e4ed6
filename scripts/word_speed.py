"""Speed of the work that a psycholinguist does, beside minicons and the usual sliding-window loop.

The ratios are within one run: all sides use float32, the same loaded model and the same threads, and their scores are
compared. Needs the published data, for the stories, and a folder of BLiMP's JSON Lines files.
"""

import argparse
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tabulate import tabulate
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import rejoinder
from rejoinder.checks.crosscheck import minicons_scorer
from rejoinder.model_adapters.hf.engine.kernels import cpu_kernels, replaced
from rejoinder.tasks import load_named

GPT2 = "distilbert/distilgpt2"
CASES = ("calls", "blimp", "long", "scaling")
BATCH_SIZES = (8, 16, 32, 64)
BLIMP_TASK = """
data: pairs.jsonl
text: '{{sentence}}'
conditions: {sentence: {good: '{{good}}', bad: '{{bad}}'}}
score: sentence_total
metrics: {accuracy: {holds: good > bad}}
"""

PeerKernels = Callable[[], AbstractContextManager[None]]


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    scores: list[float]


def timed(work: Callable[[], list[float]]) -> Timing:
    started, cpu_started = time.perf_counter(), time.process_time()
    scores = work()
    return Timing(time.perf_counter() - started, time.process_time() - cpu_started, scores)


def compared(work: str, ours: Timing, peer: str, theirs: Timing) -> list[str]:
    difference = max(abs(a - b) for a, b in zip(ours.scores, theirs.scores, strict=True))
    if not difference < 2e-3:
        raise SystemExit(f"{work}: the scores of {peer} differ by {difference:.1e}, so the times are not comparable.")
    ratios = [f"{theirs.seconds / ours.seconds:.2f}x", f"{theirs.cpu_seconds / ours.cpu_seconds:.2f}x"]
    return [work, f"{ours.seconds:.1f}", peer, f"{theirs.seconds:.1f}", *ratios, f"{difference:.0e}"]


def story_words(count: int) -> list[str]:
    """Natural Stories from its beginning, and again if it is too short."""
    return list(islice(cycle(str(row["word"]) for row in load_named("naturalstories").rows), count))


def calls(model: Any, peer_kernels: PeerKernels, count: int) -> list[str]:
    """One sentence a call, as in a loop of one's own."""
    by_sentence: dict[object, list[str]] = {}
    for row in load_named("devarda2023").rows:
        by_sentence.setdefault(row["sentence"], []).append(str(row["word"]))
    sentences = list(islice(cycle(map(" ".join, by_sentence.values())), count))
    peer = minicons_scorer(model.adapter.model, model.adapter.tokenizer, "causal")

    def ours(texts: Sequence[str]) -> list[float]:
        return [sum(row["surprisal"] for row in rejoinder.surprisal(model, text)) for text in texts]

    def theirs(texts: Sequence[str]) -> list[float]:
        with peer_kernels():
            tokens = [peer.token_score(text, surprisal=True, bos_token=True)[0] for text in texts]
        return [sum(value for _, value in sentence) for sentence in tokens]

    ours(sentences[:3])
    theirs(sentences[:3])
    work = f"{count} calls of one sentence"
    return compared(work, timed(partial(ours, sentences)), "minicons", timed(partial(theirs, sentences)))


def blimp(model: Any, peer_kernels: PeerKernels, folder: Path, pairs_a_file: int) -> list[str]:
    """Our time is that of a whole run, with its task file, metric and output. The peer only scores."""
    files = sorted(folder.glob("*.jsonl"))
    lines = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()[:pairs_a_file]]
    pairs = list(dict.fromkeys((line["sentence_good"], line["sentence_bad"]) for line in lines))
    if not pairs:
        raise SystemExit(f"{folder} holds none of BLiMP's .jsonl files.")
    sentences = [sentence for pair in pairs for sentence in pair]
    peer = minicons_scorer(model.adapter.model, model.adapter.tokenizer, "causal")

    def ours() -> list[float]:
        with tempfile.TemporaryDirectory() as scratch:
            study = Path(scratch)
            (study / "pairs.jsonl").write_text("\n".join(json.dumps({"good": good, "bad": bad}) for good, bad in pairs))
            (study / "blimp.yaml").write_text(BLIMP_TASK)
            rejoinder.evaluate(model, tasks=study / "blimp.yaml", out=study / "run", cache=False, progress=False)
            return [json.loads(line)["score"] for line in (study / "run" / "items.jsonl").read_bytes().splitlines()]

    def theirs(texts: Sequence[str], size: int) -> list[float]:
        by_length = sorted(set(texts), key=lambda text: (len(model.adapter.tokenizer.tokenize(text)), text))
        totals: dict[str, float] = {}
        with peer_kernels():
            for first in range(0, len(by_length), size):
                batch = by_length[first : first + size]
                totals.update(zip(batch, peer.sequence_score(batch, reduction=lambda s: s.sum().item()), strict=True))
        return [totals[text] for text in texts]

    trial = sentences[: 2 * max(BATCH_SIZES)]
    size = min(BATCH_SIZES, key=lambda size: timed(partial(theirs, trial, size)).cpu_seconds)
    work = f"BLiMP, {len(pairs):,} pairs"
    return compared(work, timed(ours), f"minicons (batch {size})", timed(partial(theirs, sentences, size)))


def long_text(model: Any, peer_kernels: PeerKernels, words: int) -> list[str]:
    """Both sides read the same windows: 1,024 tokens with the start token, 512 apart."""
    text = " ".join(story_words(words))
    network, tokenizer = model.adapter.model, model.adapter.tokenizer

    def ours() -> list[float]:
        return [row["surprisal"] for row in rejoinder.surprisal(model, text, per="token", window=1024, stride=512)]

    def usual_loop() -> list[float]:
        ids = tokenizer(text, verbose=False).input_ids
        surprisals: list[float] = []
        begin = 0
        with torch.no_grad(), peer_kernels():
            while len(surprisals) < len(ids):
                window = torch.tensor([tokenizer.bos_token_id, *ids[begin : begin + 1023]], device=network.device)
                new = begin + len(window) - 1 - len(surprisals)
                logits = network(window[None], use_cache=False).logits[0, -new - 1 : -1]
                surprisals += torch.nn.functional.cross_entropy(logits, window[-new:], reduction="none").tolist()
                begin += 512
        return surprisals

    return compared(f"A text of {words:,} words", timed(ours), "sliding-window loop", timed(usual_loop))


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def scaling(words: int) -> list[str]:
    """With a tiny random network, so that whatever grows with the text is not hidden behind the model's own cost."""
    network = AutoModelForCausalLM.from_config(AutoConfig.for_model("gpt2", n_embd=32, n_layer=2, n_head=2))
    model = rejoinder.load(network, AutoTokenizer.from_pretrained(GPT2), device="cpu")
    table = [{"word": word, "n": number} for number, word in enumerate(story_words(words))]
    timing = timed(
        lambda: [row["surprisal"] for row in rejoinder.table_surprisal(model, table, word="word", order="n")]
    )
    times = [f"{timing.seconds:.1f}", f"{timing.cpu_seconds:.1f}", f"{timing.cpu_seconds / words * 1e6:.0f}"]
    return [f"{words:,}", *times, f"{peak_megabytes():,.0f}"]


def print_scaling() -> None:
    # A new process for each size, since a process's peak memory never falls.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(scaling, (10_000, 100_000)))
    headers = ["Words, tiny model", "Seconds", "CPU seconds", "CPU microseconds a word", "Peak MB"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blimp", type=Path, help="a folder of BLiMP's .jsonl files")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--scale", type=float, default=1, help="multiply the calls, pairs and words that are compared")
    parser.add_argument("--same-kernels", action="store_true", help="lend the peers our matrix products")
    arguments = parser.parse_args()
    print(f"Threads: {torch.get_num_threads()}\n")
    # First, because a child process starts from its parent's peak memory.
    if "scaling" in arguments.cases:
        print_scaling()
    model: Any = rejoinder.load(GPT2)
    peer_kernels = partial(replaced, cpu_kernels(model.adapter.model) if arguments.same_kernels else {})
    rows = []
    if "calls" in arguments.cases:
        rows.append(calls(model, peer_kernels, round(100 * arguments.scale)))
    if "blimp" in arguments.cases:
        rows.append(blimp(model, peer_kernels, arguments.blimp, round(150 * arguments.scale)))
    if "long" in arguments.cases:
        rows.append(long_text(model, peer_kernels, round(4000 * arguments.scale)))
    headers = ["Work, distilgpt2", "Ours, s", "Peer", "Peer, s", "Times faster", "By CPU time", "Difference"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
