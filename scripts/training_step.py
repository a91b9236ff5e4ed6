"""Where the time of a training step goes. Needs the published data."""

import argparse
import time
from collections.abc import Sequence

import torch
from tabulate import tabulate
from transformers import AutoModel, AutoTokenizer

from rejoinder.model_adapters.hf.scorers.trained import PairFormat, PairModel, PairSettings
from rejoinder.training.corpus import load_corpus
from rejoinder.training.examples import examples_of
from rejoinder.training.fitting import Example, with_plain_attention, without_dropout
from rejoinder.training.objective import Objective
from rejoinder.training.recipe import SBERT, BertFP

_BATCH, _CONTEXT_TOKENS = 32, 48
# The encoding, the attention and whether there is dropout.
_CASES = {
    "float32": (("cross", "fused", True), ("cross", "fused", False), ("bi", "fused", False)),
    "bfloat16": (("cross", "fused", False), ("cross", "plain", False), ("bi", "plain", False)),
}
_GROUPS = {
    "Matrix products": ("mm",),
    "Fused attention": ("scaled_dot_product",),
    "Dropout": ("bernoulli", "dropout"),
    "Optimizer": ("adam",),
}


def steps(objective: Objective, batches: Sequence[list[Example]], *, in_bfloat16: bool) -> None:
    optimizer = torch.optim.AdamW(objective.parameters(), 1e-5, fused=True)
    for batch in batches:
        optimizer.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
            loss = objective(**objective.collate(batch))["loss"]
        loss.backward()
        optimizer.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", nargs="?", default=SBERT)
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--precision", choices=_CASES, default="float32")
    arguments = parser.parse_args()
    tokenizer = AutoTokenizer.from_pretrained(arguments.base)
    corpus = load_corpus(BertFP(recipe="bert-fp"))
    rows = []
    for encoding, attention, has_dropout in _CASES[arguments.precision]:
        settings = PairSettings(encoding, False, True, "mlp", "mean", 3, _CONTEXT_TOKENS)
        recipe = BertFP.model_validate({"recipe": "bert-fp", "encoding": encoding, "steps": 50, "batch_size": _BATCH})
        model = PairModel(AutoModel.from_pretrained(arguments.base), settings).train()
        if not has_dropout:
            without_dropout(model)
        if attention == "plain":
            with_plain_attention(model)
        examples, _ = examples_of(recipe, corpus, PairFormat(model.encoder, tokenizer, settings))
        # The Trainer sorts fifty batches at a time by length, so these are spread over such a run.
        examples.sort(key=lambda example: len(example["input_ids"]))
        firsts = [int((step + 0.5) / arguments.steps * 50) * _BATCH for step in range(arguments.steps)]
        batches = [examples[first : first + _BATCH] for first in firsts]
        started = time.process_time()
        with torch.profiler.profile() as profiler:
            steps(Objective(model), batches, in_bfloat16=arguments.precision == "bfloat16")
        seconds = time.process_time() - started
        times = {event.key.removeprefix("aten::"): event.self_cpu_time_total for event in profiler.key_averages()}
        shares = [sum(t for key, t in times.items() if any(n in key for n in names)) for names in _GROUPS.values()]
        figures = [f"{seconds / arguments.steps:.2f}", *(f"{share / sum(times.values()):.0%}" for share in shares)]
        rows.append([encoding, attention, "yes" if has_dropout else "no", *figures])
    headers = ("Encoding", "Attention", "Dropout", "CPU seconds a step", *_GROUPS)
    print(tabulate(rows, headers, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
