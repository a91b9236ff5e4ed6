"""Make float32 mean float32, whatever the process has set or has yet to call."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch

# What PyTorch hands to MKL's vector library on x86.
_VECTOR_FUNCTIONS = "acos asin atan cos erf erfc erfinv exp log log10 log2 sin sqrt tan tanh trunc"


@cache
def warm_up() -> None:
    """MKL picks a function's kernel at its first call, and threads that race there can get an inexact one.

    One element stays on one thread. See pytorch/pytorch#188792.
    """
    for dtype in (torch.float32, torch.float64):
        for name in _VECTOR_FUNCTIONS.split():
            getattr(torch, name)(torch.full((1,), 0.5, dtype=dtype, device="cpu"))


@contextmanager
def set_for_now(owner: Any, name: str, value: Any) -> Iterator[None]:
    earlier = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, earlier)


@contextmanager
def full_precision() -> Iterator[None]:
    """No TF32 or bfloat16 inside float32 products. PyTorch has an old and a new switch, which must agree."""
    backends: Any = torch.backends
    cudnn, mkldnn = backends.cudnn, backends.mkldnn
    products = {level: level.fp32_precision for level in (backends.cuda.matmul, mkldnn.matmul)}
    with ExitStack() as undo:
        # Parents come first, so that a level which only inherits its setting goes on inheriting it.
        for level in (backends, cudnn, *products, cudnn.conv, cudnn.rnn, mkldnn.conv, mkldnn.rnn):
            if level.fp32_precision not in ("none", "ieee"):
                undo.enter_context(set_for_now(level, "fp32_precision", "ieee"))
        old_switch = torch.get_float32_matmul_precision()
        if old_switch != "highest":
            for level, precision in products.items():
                undo.callback(setattr, level, "fp32_precision", precision)
            undo.callback(torch.set_float32_matmul_precision, old_switch)
            torch.set_float32_matmul_precision("highest")
        yield
