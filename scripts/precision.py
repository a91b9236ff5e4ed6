"""How often half precision flips a decision: an item's credit on a metric, beside float32's."""

import argparse

from tabulate import tabulate

from rejoinder.engine.cached_model import CachedModel
from rejoinder.engine.score_table import score_stimuli
from rejoinder.model_adapters import Options
from rejoinder.tasks import ItemMean, load_task

MODELS = ("distilbert/distilgpt2", "EleutherAI/pythia-70m", "distilbert/distilroberta-base")
TASKS = ("target_preference", "ellipsis")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dtype", nargs="?", default="bfloat16")
    dtypes = ("float32", parser.parse_args().dtype)
    rows = []
    for model in MODELS:
        scorers = [CachedModel(model, None, Options(dtype=dtype), cache=True) for dtype in dtypes]
        for task in map(load_task, TASKS):
            metric = task.headline_for(scorers[0].abilities)
            assert isinstance(metric, ItemMean)
            full, half = (metric.item_values(score_stimuli(task, task.stimuli, s), metric.indices)[0] for s in scorers)
            flipped = sum(full[item] != half[item] for item in full) / len(full)
            rows.append(
                (model, task.name, f"{flipped:.1%}", *(sum(side.values()) / len(side) for side in (full, half)))
            )
    print(tabulate(rows, ("Model", "Task", "Items flipped", *dtypes), tablefmt="github", floatfmt=".3f"))


if __name__ == "__main__":
    main()
