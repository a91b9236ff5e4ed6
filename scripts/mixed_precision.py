"""Would mixed precision pay for masked models? The layers' matrix products run in bfloat16, and all else in float32.

It would be worth an option if it were 1.8 times as fast, with at most 1% of the decisions flipped. Without hardware
for bfloat16, `--emulate` rounds each product's inputs and result instead, which gives the flips but not the speed.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import torch
from tabulate import tabulate
from torch import Tensor, nn

import rejoinder
from rejoinder.engine.score_table import score_stimuli
from rejoinder.tasks import ItemMean, Task, load_task

TASKS = {"target_preference": 300, "ellipsis": 300, "header_preference": 12}


def narrow_product(layer: nn.Linear, *, emulate: bool) -> Callable[[Tensor], Tensor]:
    dtype = torch.float32 if emulate else torch.bfloat16
    weight = layer.weight.bfloat16().to(dtype)
    return lambda states: nn.functional.linear(states.bfloat16().to(dtype), weight).bfloat16().float() + layer.bias


def decisions(task: Task, model: Any) -> tuple[dict[str, float], list[float], float]:
    started = time.perf_counter()
    records = score_stimuli(task, task.stimuli, model)
    seconds = time.perf_counter() - started
    metric = task.headline_for(model.abilities)
    assert isinstance(metric, ItemMean)
    return metric.item_values(records, metric.indices)[0], [record["score"] for record in records], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="distilbert/distilroberta-base")
    parser.add_argument("--emulate", action="store_true")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of items")
    arguments = parser.parse_args()
    full, mixed = rejoinder.load(arguments.model), rejoinder.load(arguments.model)
    adapter: Any = mixed.adapter
    for layer in adapter.model.base_model.modules():
        if isinstance(layer, nn.Linear):
            adapter.network.kernels[layer] = narrow_product(layer, emulate=arguments.emulate)
    rows = []
    for name, items in TASKS.items():
        task = load_task(name).limited(max(1, round(items * arguments.scale)))
        (exact, scores, seconds), (rounded, rounded_scores, rounded_seconds) = (
            decisions(task, full),
            decisions(task, mixed),
        )
        flipped = sum(exact[item] != rounded[item] for item in exact)
        moved = max(abs(a - b) for a, b in zip(scores, rounded_scores, strict=True))
        speed = "-" if arguments.emulate else f"{seconds / rounded_seconds:.2f}"
        rows.append((name, len(exact), f"{flipped} ({flipped / len(exact):.1%})", f"{moved:.3f}", speed))
    headers = ("Task", "Items", "Flipped", "Largest change, nats", "Times as fast")
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
