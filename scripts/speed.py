"""Scoring speed beside minicons and lm-evaluation-harness, as ratios within one run.

All sides use float32, the same loaded model and the same threads, and their scores are compared. A peer runs at the
best of several batch sizes, on texts sorted by length. Needs `pip install ".[benchmarks]"` and the published data.
"""

import argparse
import logging
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from tabulate import tabulate
from transformers import AutoTokenizer

from rejoinder.checks.crosscheck import minicons_means, minicons_scorer
from rejoinder.engine.cached_model import abilities_of
from rejoinder.model_adapters import Options, Request, find_checkpoint, load_adapter
from rejoinder.model_adapters.hf.engine.kernels import cpu_kernels, replaced
from rejoinder.tasks import load_task

GPT2 = "distilbert/distilgpt2"
KIM = ("header_preference", "target_preference", "conjunction_recency", "ellipsis")

Peer = Callable[[Sequence[Request], int], list[float]]
"""From requests and a batch size to each request's mean token log-probability."""


class Case(NamedTuple):
    model: str
    tasks: tuple[str, ...]
    items: int
    batch_sizes: tuple[int, ...]


CASES = {
    "kim": Case(GPT2, KIM, 24, (4, 8, 16, 32)),
    "selection": Case(GPT2, ("response_selection",), 20, (2, 4, 8, 16)),
    "pll": Case("distilbert/distilroberta-base", ("header_preference",), 4, (1, 2, 4)),
    "pll-xlmr": Case("FacebookAI/xlm-roberta-base", ("header_preference",), 1, (1, 2)),
    "seq2seq": Case("google/flan-t5-small", ("response_selection",), 20, (4, 8, 16, 32)),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    outcome = work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started, outcome


def matrix_rate(device: torch.device) -> float:
    """The best float32 rate of any kernel at hand, in operations a second."""
    rows, inner, columns = (2048, 768, 3072) if device.type == "cpu" else (8192, 8192, 8192)
    states, weight = torch.randn(rows, inner, device=device), torch.randn(columns, inner, device=device)
    kernels: list[Callable[[], Any]] = [lambda: states @ weight.T]
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        laid_out = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
        kernels.append(lambda: torch.ops.mkldnn._linear_pointwise(states, laid_out, None, "none", [], ""))
    return 2 * rows * inner * columns / min(timed(kernel)[0] for kernel in kernels for _ in range(10))


def ours(adapter: Any, requests: Sequence[Request]) -> tuple[float, list[float], float]:
    """Seconds, scores, and the operations in the linear layers. Attention is not counted."""
    operations = 0

    def count(module: Any, inputs: Any, output: Any) -> None:
        nonlocal operations
        operations += 2 * inputs[0].shape[-1] * output.numel()

    def score() -> list[float]:
        steps = adapter.plan(list(dict.fromkeys(requests))).steps
        scores = {request: score.logprobs for step in steps for request, score in step.scores.items()}
        return [sum(scores[request]) / len(scores[request]) for request in requests]

    linear = [module for module in adapter.model.modules() if type(module).__name__ in ("Linear", "Conv1D")]
    hooks = [module.register_forward_hook(count) for module in linear]
    seconds, scores = timed(score)
    for hook in hooks:
        hook.remove()
    return seconds, scores, operations


def profile(adapter: Any, requests: Sequence[Request]) -> str:
    """The operators that take most of our time on a CPU."""
    with torch.profiler.profile() as profiler:
        seconds, _, _ = ours(adapter, requests)
    slowest = sorted(profiler.key_averages(), key=lambda event: -event.self_cpu_time_total)[:5]
    return ", ".join(f"{event.key} {event.self_cpu_time_total / 1e6 / seconds:.1%}" for event in slowest)


def prompt(request: Request) -> str:
    return "".join(f"{turn}\n" for turn in request.context or ())


def with_minicons(adapter: Any) -> Peer:
    peer = minicons_scorer(adapter.model, adapter.tokenizer, adapter.description.kind)

    def score(requests: Sequence[Request], size: int) -> list[float]:
        if requests[0].context is None:
            means: list[float] = minicons_means(peer, [request.text for request in requests], batch_size=size)
            return means
        return [
            value
            for batch in (requests[first : first + size] for first in range(0, len(requests), size))
            for value in peer.conditional_score(
                [prompt(request) for request in batch],
                [request.text for request in batch],
                separator="",
                bos_token=True,
            )
        ]

    return score


def with_minicons_seq2seq(adapter: Any) -> Peer:
    from minicons.scorer import Seq2SeqScorer

    tokenizer: Any = AutoTokenizer.from_pretrained(adapter.model.name_or_path)
    # It adds a start token that it does not use here, and warns of that.
    with warnings.catch_warnings(action="ignore"):
        peer = Seq2SeqScorer(adapter.model, str(adapter.model.device), tokenizer=tokenizer)

    def score(requests: Sequence[Request], size: int) -> list[float]:
        # minicons adds no end token to the encoder's input, so it is written out.
        contexts = [" ".join(request.context or ()) + tokenizer.eos_token for request in requests]
        texts = [request.text for request in requests]
        batches = (slice(first, first + size) for first in range(0, len(requests), size))
        return [value for batch in batches for value in peer.conditional_score(contexts[batch], texts[batch])]

    return score


def with_lm_eval(adapter: Any) -> Peer:
    from lm_eval.models.huggingface import HFLM

    logging.getLogger("lm_eval").setLevel(logging.ERROR)

    def score(requests: Sequence[Request], size: int) -> list[float]:
        # Its token interface, because the text one would score the newline that ends a context.
        questions = []
        for request in requests:
            before = "" if request.context is None else adapter.tokenizer.bos_token + prompt(request)
            ids, split = (
                adapter.tokenizer(before + request.text).input_ids,
                len(adapter.tokenizer(before).input_ids) or 1,
            )
            questions.append((None, ids[:split], ids[split:]))
        harness = HFLM(adapter.model, tokenizer=adapter.tokenizer, batch_size=size)
        answers = harness._loglikelihood_tokens(questions, disable_tqdm=True)
        return [total / len(scored) for (total, _), (_, _, scored) in zip(answers, questions, strict=True)]

    return score


def measure(name: str, case: Case, *, scale: float, profiled: bool, same_kernels: bool) -> list[list[str]]:
    adapter: Any = load_adapter(find_checkpoint(case.model), Options())
    tasks = [load_task(task).limited(max(1, round(case.items * scale))) for task in case.tasks]
    model = abilities_of(adapter.description)
    requests = [r for task in tasks for stimulus in task.stimuli for r in task.kind.requests(stimulus, model)]
    if requests[0].context is not None:
        requests = list(dict.fromkeys(requests))
    requests.sort(key=lambda request: len(request.text) + sum(map(len, request.context or ())))
    seconds, scores, operations = min(ours(adapter, requests) for _ in range(2))
    share = operations / seconds / matrix_rate(adapter.model.device)
    if profiled:
        print(f"{name}: {profile(adapter, requests)}")
    peers = {"minicons": (with_minicons_seq2seq if adapter.description.kind == "seq2seq" else with_minicons)(adapter)}
    if adapter.description.kind == "causal":
        peers["lm-evaluation-harness"] = with_lm_eval(adapter)
    middle = len(requests) * 2 // 3
    trial = requests[max(0, middle - max(case.batch_sizes)) :][
        : max(case.batch_sizes) * (1 if len(requests) < 50 else 2)
    ]
    rows = []
    for peer_name, peer in peers.items():
        with replaced(cpu_kernels(adapter.model) if same_kernels else {}):
            peer(trial[:1], 1)
            size = min(case.batch_sizes, key=lambda size: timed(partial(peer, trial, size))[0])
            peer_seconds, peer_scores = timed(partial(peer, requests, size))
        difference = max(abs(a - b) for a, b in zip(scores, peer_scores, strict=True))
        if difference > 1e-3:
            raise SystemExit(
                f"{name}: {peer_name}'s scores differ by {difference:.1e}, so the times are not comparable."
            )
        # An encoder-decoder's shared keys and values would be counted for each response.
        of_rate = "-" if adapter.description.kind == "seq2seq" else f"{share:.0%}"
        times = [f"{seconds:.1f}", of_rate, f"{peer_name} ({size})", f"{peer_seconds:.1f}"]
        rows.append(
            [name, case.model, str(len(requests)), *times, f"{peer_seconds / seconds:.1f}x", f"{difference:.0e}"]
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of items")
    parser.add_argument("--profile", action="store_true", help="also say where our time goes")
    parser.add_argument("--same-kernels", action="store_true", help="lend the peers our matrix products")
    arguments = parser.parse_args()
    settings = {"scale": arguments.scale, "profiled": arguments.profile, "same_kernels": arguments.same_kernels}
    rows = [row for name in arguments.cases for row in measure(name, CASES[name], **settings)]
    headers = ["Case", "Model", "Texts", "Ours, s", "Of matrix rate", "Peer (batch)", "Peer, s", "Ratio", "Difference"]
    print(f"Threads: {torch.get_num_threads()}\n{tabulate(rows, headers, tablefmt='github', disable_numparse=True)}")


if __name__ == "__main__":
    main()
