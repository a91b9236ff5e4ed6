"""Check a GPU against the CPU on every adapter, on running out of memory and under a device map. Then time it.

It needs no network and no data. `--device cpu --sizes tiny` rehearses all but the memory check without a GPU.
"""

import argparse
import gc
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from random_checkpoints import SIZES, config_of, save_llama, tokenizer
from tabulate import tabulate

from rejoinder.engine.cached_model import CachedModel
from rejoinder.engine.score_table import all_requests
from rejoinder.model_adapters import Options, Reading, Request
from rejoinder.model_adapters.hf.engine import kernels
from rejoinder.model_adapters.hf.engine.arithmetic import set_for_now
from rejoinder.model_adapters.hf.scorers.trained import PairModel, PairSettings
from rejoinder.tasks import CAUSAL, load_task

TOLERANCE = 1e-3
_SMALL = {"hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 2, "num_attention_heads": 4}
_T5 = {"d_model": 128, "d_ff": 256, "d_kv": 32, "num_layers": 2, "num_heads": 4, "decoder_start_token_id": 0}
_PLAIN_BATCH = 64
_SPARE_BYTES = 100_000_000


class Check(NamedTuple):
    name: str
    folder: str
    options: dict[str, Any]
    requests: Sequence[Request]


def requests_of(task: str, items: int) -> list[Request]:
    return all_requests([load_task(task).limited(items)], CAUSAL)


def save_small_models(root: Path) -> None:
    heads: dict[str, tuple[str, Any, dict[str, Any]]] = {
        "gpt2": ("gpt2", transformers.AutoModelForCausalLM, {"n_embd": 128, "n_layer": 2, "n_head": 4}),
        "bloom": ("bloom", transformers.AutoModelForCausalLM, {"hidden_size": 128, "n_layer": 2, "n_head": 4}),
        "t5": ("t5", transformers.AutoModelForSeq2SeqLM, _T5),
        "masked": ("bert", transformers.AutoModelForMaskedLM, _SMALL),
        "cross": ("bert", transformers.AutoModelForSequenceClassification, _SMALL | {"num_labels": 1}),
        "next": ("bert", transformers.AutoModelForNextSentencePrediction, _SMALL),
        "trained": ("bert", transformers.AutoModel, _SMALL),
    }
    for name, (model_type, auto_class, sizes) in heads.items():
        torch.manual_seed(0)
        own_tokenizer = tokenizer(framed=model_type in ("bert", "t5"))
        # Large weights, so that a token which sees the wrong context gets a clearly wrong score.
        model = auto_class.from_config(config_of(model_type, initializer_range=0.1, **sizes))
        if name == "trained":
            model = PairModel(model, PairSettings("bi", False, True, "mlp", "mean", 3, 128))
        model.save_pretrained(root / name)
        own_tokenizer.save_pretrained(root / name)
    (root / "llama").mkdir()
    save_llama(root / "llama", _SMALL)


def checks() -> list[Check]:
    sentences, responses = requests_of("bundled_ellipsis", 3), requests_of("bundled_response_selection", 3)
    pairs = [request for request in responses if request.context]
    slots = [Request(request.text, (0, request.text.index(" "))) for request in sentences]
    answers = [
        Request(label, context=(f"{request.text}\nAnswer:",), is_answer=True)
        for request in sentences[:4]
        for label in "12"
    ]
    windows = Reading(64, 32, word_boundary=True, entropy=True, top=2)
    story = [Request(" ".join(request.text for request in sentences[:6]), context=(), reading=windows)]
    return [
        Check("causal, packed", "llama", {}, sentences + responses),
        Check("causal, GPT-2", "gpt2", {}, sentences + responses),
        Check("causal, padded", "bloom", {}, sentences + responses),
        Check("chat", "llama", {"chat": True}, responses),
        Check("asked", "llama", {}, answers),
        Check("windows", "gpt2", {}, story),
        Check("states", "masked", {}, [request._replace(wants_states=True) for request in slots[:4]]),
        Check("masked", "masked", {}, sentences[:4] + slots),
        Check("seq2seq", "t5", {}, responses),
        Check("seq2seq, asked", "t5", {}, answers),
        Check("cross-encoder", "cross", {}, pairs),
        Check("next sentence", "next", {}, pairs),
        Check("embedding", "masked", {"kind": "embedding"}, pairs),
        Check("trained pair scorer", "trained", {}, pairs),
    ]


def loaded(folder: Path, *, widened: bool = False, **options: Any) -> CachedModel:
    model = CachedModel(folder, None, Options(**options), cache=False)
    with set_for_now(kernels, "SMALL_MODEL", 0 if widened else sys.maxsize):
        model.adapter  # noqa: B018 (this loads it)
    return model


def values(model: CachedModel, requests: Sequence[Request]) -> torch.Tensor:
    scores = model.score(requests)
    own = [[*scores[r].logprobs, *scores[r].entropies, scores[r].value or 0.0] for r in requests]
    own += [scores[r].states.flatten().tolist() for r in requests if r.wants_states]
    return torch.tensor([value for each in own for value in each], dtype=torch.float64)


def gap(found: torch.Tensor, expected: torch.Tensor) -> float:
    return float((found - expected).abs().max())


def differences(root: Path, device: str) -> Iterator[tuple[str, float]]:
    for check in checks():
        expected, found = (loaded(root / check.folder, device=each, **check.options) for each in ("cpu", device))
        if found.description.engine != expected.description.engine:
            raise SystemExit(f"{check.name}: {device} fell back to the engine '{found.description.engine}'.")
        yield check.name, gap(*(values(model, check.requests) for model in (found, expected)))

    is_cuda = device.startswith("cuda")
    folder, requests = root / "llama", requests_of("bundled_ellipsis", 100 if is_cuda else 2)
    expected_values = values(loaded(folder, device="cpu"), requests)
    yield "16-bit weights", gap(values(loaded(folder, device=device, widened=True), requests), expected_values)
    parts = dict.fromkeys(("model.embed_tokens", "model.norm", "model.rotary_emb", "lm_head"), device)
    spread = parts | {"model.layers.0": "cpu", "model.layers.1": "disk"}
    for widened in (False, True):
        model = loaded(folder, device_map=spread, widened=widened)
        yield f"device map{', 16-bit weights' if widened else ''}", gap(values(model, requests), expected_values)
    if is_cuda:
        yield "out of memory", gap(short_of_memory(loaded(folder, device=device), requests), expected_values)


def short_of_memory(model: CachedModel, requests: Sequence[Request]) -> torch.Tensor:
    """Limits this process alone, and only for this call."""
    adapter: Any = model.adapter
    budget = adapter.batcher.tokens
    release()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + _SPARE_BYTES) / total)
    try:
        found = values(model, requests)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    if adapter.batcher.tokens == budget:
        raise SystemExit("Memory never ran out, so that path was not checked. Lower _SPARE_BYTES.")
    return found


def release() -> None:
    gc.collect()
    torch.cuda.empty_cache()


@torch.no_grad()
def plain_batches(adapter: Any, requests: Sequence[Request]) -> None:
    """What the peers do: every text whole, in padded batches of similar length."""
    texts = sorted((request.text for request in requests), key=len)
    for first in range(0, len(texts), _PLAIN_BATCH):
        inputs = adapter.tokenizer(texts[first : first + _PLAIN_BATCH], padding=True, return_tensors="pt")
        ids, mask = (inputs[name].to(adapter.model.device) for name in ("input_ids", "attention_mask"))
        logprobs = adapter.model(input_ids=ids, attention_mask=mask).logits.log_softmax(-1)
        logprobs[:, :-1].gather(-1, ids[:, 1:, None]).cpu()


def speeds(size: str, folder: Path, device: str) -> Iterator[list[str]]:
    save_llama(folder, SIZES.get(size, _SMALL))
    requests = requests_of("bundled_ellipsis", 100 if device != "cpu" else 5)
    ways: dict[str, dict[str, Any]] = {
        "16-bit weights, float32 scores": {"widened": True},
        "float32 weights": {},
        "plain batches in float32": {},
        "--dtype bfloat16": {"dtype": "bfloat16"},
    }
    ours = None
    for name, options in ways.items():
        release()
        model = loaded(folder, device=device, **options)
        if device != "cpu":
            torch.cuda.reset_peak_memory_stats()
        started = time.perf_counter()
        if name.startswith("plain"):
            plain_batches(model.adapter, requests)
        else:
            model.score(requests)
        seconds = time.perf_counter() - started
        ours = ours or seconds
        peak = f"{torch.cuda.max_memory_allocated() / 1e9:.1f}" if device != "cpu" else "-"
        del model
        yield [size, name, f"{seconds:.1f}", f"{seconds / ours:.2f}", peak]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda:0", "cpu"), default="cuda:0")
    parser.add_argument("--sizes", nargs="*", default=list(SIZES), choices=[*SIZES, "tiny"], help="the models to time")
    arguments = parser.parse_args()
    if arguments.device != "cpu" and not torch.cuda.is_available():
        raise SystemExit("PyTorch finds no CUDA device, so nothing was checked.")
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        save_small_models(Path(scratch))
        found = list(differences(Path(scratch), arguments.device))
    rows = [(name, f"{gap:.0e}", "ok" if gap <= TOLERANCE else "FAILED") for name, gap in found]
    print(tabulate(rows, ("Beside the CPU", "Difference", ""), tablefmt="github", disable_numparse=True), flush=True)
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            times = list(speeds(size, Path(scratch), arguments.device))
        headers = ("Model", "Way", "Seconds", "Times the first", "Peak GB")
        print(tabulate(times, headers, tablefmt="github", disable_numparse=True), flush=True)
    if any(verdict != "ok" for *_, verdict in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
