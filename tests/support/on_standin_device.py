"""Score with every kind of model, and train each recipe for two steps, on the stand-in device. Prints JSON.

python on_standin_device.py FOLDER DIALOGUES
"""

import json
import os
import sys
from pathlib import Path

import accelerate
import torch
import transformers
from safetensors import safe_open
from standin_device import NAME, OnDevice

from rejoinder.training.corpus import load_corpus
from rejoinder.training.recipe import read_recipe
from rejoinder.training.run import train

DEVICE = f"{NAME}:0"
RECIPES = {
    "turngpt": ("turngpt", "gpt2", "window_tokens=32"),
    "cross-encoder": ("bert-fp", "masked", "post_training_steps=2"),
    "bi-encoder": ("bert-fp", "masked", "encoding=bi", "head=mlp", "pooling=mean"),
    "frozen": ("bert-fp", "masked", "frozen=true", "head_epochs=1"),
}


def refusal(work):
    try:
        work()
    except (RuntimeError, TypeError) as error:
        return str(error)
    return None


def trained(root, name, dialogues):
    """The validation loss, and how many operations the device ran."""
    kind, base, *settings = RECIPES[name]
    brief = ("steps=2", "batch_size=4", "validation_size=4", "context_tokens=16" if kind == "bert-fp" else "seed=0")
    recipe = read_recipe(kind, [f"base={root / base}", f"data={dialogues}", *brief, *settings])
    before = OnDevice.operations
    train(recipe, load_corpus(recipe), root / f"trained {name}", DEVICE)
    record = json.loads((root / f"trained {name}" / "training.json").read_text())
    return record["outcome"]["validation_loss"], OnDevice.operations - before


def main(root, dialogues):
    sys.path.append(str(Path(__file__).parents[2] / "scripts"))
    import check_cuda
    import random_checkpoints

    random_checkpoints._VOCABULARY = 3000
    check_cuda._SMALL.update(hidden_size=32, intermediate_size=32)
    requests_of = check_cuda.requests_of
    check_cuda.requests_of = lambda task, items: requests_of(task, 1)[:6]
    # safetensors knows no such device, and accelerate moves what it has read anyway.
    accelerate.utils.offload.safe_open = lambda file, framework, device: safe_open(file, framework)
    os.environ["ACCELERATE_TORCH_DEVICE"] = DEVICE
    transformers.logging.disable_progress_bar()
    check_cuda.save_small_models(root)
    on_device = torch.ones(2, device=DEVICE)
    found = {"refusals": [refusal(lambda: on_device + torch.ones(2)), refusal(on_device.double)], "scoring": {}}
    before = OnDevice.operations
    for name, difference in check_cuda.differences(root, DEVICE):
        found["scoring"][name], before = (difference, OnDevice.operations - before), OnDevice.operations
    found["training"] = {name: trained(root, name, dialogues) for name in RECIPES}
    print(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
