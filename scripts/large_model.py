"""Exact scores at the stored size: the time and the peak memory, beside float32 weights and beside the peers.

Each figure comes from a process of its own, which loads a checkpoint that is stored in bfloat16 and scores the same
sentences. The peers have to hold float32 weights for float32 scores. Needs `pip install ".[benchmarks]"`.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from random_checkpoints import SIZES, save_llama
from speed import with_lm_eval, with_minicons
from tabulate import tabulate
from transformers import AutoModelForCausalLM, AutoTokenizer

from rejoinder.engine.score_table import all_requests
from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter
from rejoinder.model_adapters.hf.engine import kernels
from rejoinder.tasks import CAUSAL, load_task

SIDES = ("16-bit weights", "float32 weights", "minicons", "lm-evaluation-harness")
TASKS = ("bundled_target_preference", "bundled_ellipsis")
_PEER_BATCH = 16


def our_scores(adapter: Any, requests: Sequence[Request]) -> list[float]:
    scores = {request: score for step in adapter.plan(requests).steps for request, score in step.scores.items()}
    return [sum(scores[request].logprobs) / len(scores[request].logprobs) for request in requests]


def scorer_of(side: str, model: str) -> Callable[[Sequence[Request]], list[float]]:
    if side in SIDES[:2]:
        kernels.SMALL_MODEL = 0 if side == SIDES[0] else sys.maxsize
        adapter = load_adapter(find_checkpoint(model), Options(device="cpu"))
        return lambda requests: our_scores(adapter, requests)
    loaded = SimpleNamespace(
        model=AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32),
        tokenizer=AutoTokenizer.from_pretrained(model),
        description=SimpleNamespace(kind="causal"),
    )
    peer = with_minicons(loaded) if side == "minicons" else with_lm_eval(loaded)
    return lambda requests: peer(requests, _PEER_BATCH)


def measure(side: str, model: str, items: int, passes: int) -> dict[str, Any]:
    """CPU time, which other work on the machine disturbs less than it does the clock."""
    requests = all_requests([load_task(task).limited(items) for task in TASKS], CAUSAL)
    score = scorer_of(side, model)
    times = []
    for _ in range(passes):
        started = time.process_time()
        scores = score(requests)
        times.append(time.process_time() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": min(times), "gigabytes": peak / 1e9, "scores": scores}


def table(model: str, sides: Sequence[str], items: int, passes: int) -> str:
    found = {}
    for side in sides:
        command = [sys.executable, __file__, model, "--side", side, f"--items={items}", f"--passes={passes}"]
        found[side] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
    first = found[sides[0]]
    rows = []
    for side, own in found.items():
        difference = max(abs(a - b) for a, b in zip(first["scores"], own["scores"], strict=True))
        ratio = own["seconds"] / first["seconds"]
        rows.append([side, f"{own['gigabytes']:.2f}", f"{own['seconds']:.1f}", f"{ratio:.2f}", f"{difference:.0e}"])
    headers = [f"{len(first['scores'])} sentences", "Peak GB", "CPU seconds", "Times ours", "Difference"]
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model",
        nargs="?",
        default="HuggingFaceTB/SmolLM2-360M-Instruct",
        help=f"a checkpoint, or {' or '.join(SIZES)} for random weights, which are scored in 16-bit weights alone",
    )
    parser.add_argument("--items", type=int, default=8)
    parser.add_argument("--passes", type=int, default=2)
    parser.add_argument("--side", choices=SIDES, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.side:
        print(json.dumps(measure(arguments.side, arguments.model, arguments.items, arguments.passes)))
    elif arguments.model in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            print(f"Parameters: {save_llama(Path(folder), SIZES[arguments.model]):,}", flush=True)
            print(table(folder, SIDES[:1], arguments.items, arguments.passes))
    else:
        print(table(arguments.model, SIDES, arguments.items, arguments.passes))


if __name__ == "__main__":
    main()
