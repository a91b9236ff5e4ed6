"""Load a model many times, each in a new process with all cores, and count the refusals.

A library's first calls can be inexact when threads race, which only a new process can show. Each process is forked
from one that has imported the libraries and computed nothing, which saves the imports and leaves every call a first.
"""

import argparse
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

from rejoinder.model_adapters import Checkpoint, ModelError, Options, Request, find_checkpoint, load_adapter

_IMPORTED_ONCE = ["rejoinder.model_adapters.hf.loading.adapters", "transformers.models.gpt2.modeling_gpt2"]
_SENTENCE = Request("The nurse, who has a dog, did not call.")


def load_and_score(checkpoint: Checkpoint) -> tuple[str, float]:
    """The engine and the threads that a load ends with, and a sentence's log-probability."""
    import torch

    adapter = load_adapter(checkpoint, Options(device="cpu"))
    total = sum(sum(score.logprobs) for step in adapter.plan([_SENTENCE]).steps for score in step.scores.values())
    return f"{adapter.description.engine} on {torch.get_num_threads()} threads", total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", type=int, nargs="?", default=300)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    arguments = parser.parse_args()
    checkpoint = find_checkpoint(arguments.model)
    cores = str(os.cpu_count())
    os.environ.update(OMP_NUM_THREADS=cores, MKL_NUM_THREADS=cores, HF_HUB_DISABLE_PROGRESS_BARS="1")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED_ONCE)
    outcomes = []
    for number in range(1, arguments.loads + 1):
        with ProcessPoolExecutor(1, context) as process:
            try:
                outcomes.append(process.submit(load_and_score, checkpoint).result())
            except ModelError as error:
                print(f"Load {number} was refused: {error}", flush=True)
    refused = arguments.loads - len(outcomes)
    print(f"{refused} of {arguments.loads} loads were refused.")
    if outcomes:
        engines, totals = zip(*outcomes, strict=True)
        print(
            f"Engines: {', '.join(sorted(set(engines)))}. One sentence's scores span {max(totals) - min(totals):.1e}."
        )
    raise SystemExit(1 if refused else 0)


if __name__ == "__main__":
    main()
