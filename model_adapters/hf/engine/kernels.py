"""Faster routes to the same float32 arithmetic, lent to a model for the length of one batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

from .widening import Widened, is_widened

Forwards = dict[nn.Module, Callable[..., Any]]

# A larger model keeps its weights in 16 bits if it was stored so, and never gets a second copy of them.
SMALL_MODEL = 1_000_000_000
# 16 MB in float32, which the allocator hands out again instead of paging it in afresh.
_WIDENED_AT_ONCE = 4_000_000
_TYPICAL_ROWS = 1024
# Up to this many rows, laying the weights out is much of a product's time.
_FEW_ROWS = 256
_FEW_ROWS_WITH_AVX2 = 48
# More than the checks at loading make, or the last batches of a run.
_SMALL_PRODUCTS_WORTH_A_COPY = 8


@contextmanager
def replaced(forwards: Forwards) -> Iterator[None]:
    own = {module: vars(module).get("forward") for module in forwards}
    try:
        for module, forward in forwards.items():
            vars(module)["forward"] = forward
        yield
    finally:
        for module, original in own.items():
            if original is None:
                vars(module).pop("forward", None)
            else:
                vars(module)["forward"] = original


def cpu_kernels(model: Any, *, always_copies: bool = False) -> Forwards:
    """oneDNN matrix products, which beat PyTorch's default on some processors, with GPT-2's GELU folded in."""
    if any(p.device.type != "cpu" or p.dtype != torch.float32 for p in model.parameters()):
        return {}
    small = sum(parameter.numel() for parameter in model.parameters()) <= SMALL_MODEL
    can_use_onednn = small and not is_widened(model) and _onednn_works()
    use_onednn = can_use_onednn and _prefers_onednn()
    forwards: Forwards = {}
    for module in model.modules():
        if "forward" in vars(module) or module in forwards:
            continue
        if type(module) is nn.Linear and isinstance(module.weight, Widened):
            forwards[module] = _widening_linear(module.weight.stored, module.bias)
        elif use_onednn and _is_gpt2_mlp(module):
            forwards[module.c_fc] = _onednn_linear(module.c_fc.weight.T, module.c_fc.bias, gelu=True)
            forwards[module.act] = nn.Identity()
        elif type(module) is NewGELUActivation:
            forwards[module] = nn.GELU(approximate="tanh")
        elif use_onednn and type(module) is Conv1D:
            # GPT-2 stores its matrices transposed, and oneDNN is slow on those without a copy.
            forwards[module] = _onednn_linear(module.weight.T, module.bias)
        elif use_onednn and always_copies and type(module) is nn.Linear:
            forwards[module] = _onednn_linear(module.weight, module.bias)
        elif can_use_onednn and type(module) in (nn.Linear, Conv1D):
            forwards[module] = _copying_if_it_pays(module, prefers_onednn=use_onednn)
    return forwards


def _is_gpt2_mlp(module: Any) -> bool:
    """Untouched, so not one whose first layer an adapter or a hook has taken over."""
    return (
        type(module).__name__ == "GPT2MLP"
        and (type(module.c_fc), type(module.act)) == (Conv1D, NewGELUActivation)
        and not ("forward" in vars(module.c_fc) or module.c_fc._forward_hooks)
    )


def _prefers_onednn() -> bool:
    """Its gain is on AMD's AVX-512, which PyTorch's default leaves unused. With AVX2 alone, it loses on a batch."""
    return torch.backends.cpu.get_cpu_capability() != "AVX2" and _onednn_works()


@cache
def _onednn_works() -> bool:
    """These operators are not public, and not every build of PyTorch has them."""
    weight = torch.linspace(-1, 1, 64 * 48).reshape(64, 48).sin()
    states, bias = weight[None, :5], weight[:, 0].clone()
    try:
        return torch.allclose(_onednn_linear(weight, bias)(states), states @ weight.T + bias, atol=1e-4)
    except (AttributeError, RuntimeError):
        return False


def _onednn_product(states: Tensor, weight: Tensor, bias: Tensor | None, *, gelu: bool = False) -> Tensor:
    after, variant = ("gelu", "tanh") if gelu else ("none", "")
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, after, [], variant)
    return product


def _onednn_linear(weight: Tensor, bias: Tensor | None, *, gelu: bool = False) -> Callable[[Tensor], Tensor]:
    """With a second copy of the weights, in oneDNN's own layout."""
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _TYPICAL_ROWS)
    return lambda states: _onednn_product(states, laid_out, bias, gelu=gelu)


def _copying_if_it_pays(module: Any, *, prefers_onednn: bool) -> Callable[[Tensor], Any]:
    """A copy doubles the memory and saves little on a batch, so only a layer that keeps getting few rows has one."""
    weight = module.weight.T if type(module) is Conv1D else module.weight
    few_rows = _FEW_ROWS if prefers_onednn else _FEW_ROWS_WITH_AVX2
    with_copy = cache(lambda: _onednn_linear(weight, module.bias))
    small_in_a_row = 0

    def forward(states: Tensor) -> Any:
        nonlocal small_in_a_row
        small_in_a_row = small_in_a_row + 1 if states.shape[:-1].numel() <= few_rows else 0
        if small_in_a_row > _SMALL_PRODUCTS_WORTH_A_COPY:
            return with_copy()(states)
        if prefers_onednn or small_in_a_row:
            return _onednn_product(states, weight, module.bias)
        return type(module).forward(module, states)

    return forward


def _widening_linear(stored: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """A block of rows at a time, so that no whole matrix is ever held in float32."""
    rows = max(64, _WIDENED_AT_ONCE // stored.shape[1] // 64 * 64)
    blocks = stored.split(rows)
    biases = [None] * len(blocks) if bias is None else bias.split(rows)

    def product(states: Tensor, block: Tensor, own_bias: Tensor | None) -> Tensor:
        multiply = _onednn_product if _prefers_onednn() else nn.functional.linear
        return multiply(states, block.float(), own_bias)

    def forward(states: Tensor) -> Tensor:
        states = states.contiguous()
        if len(blocks) == 1:
            return product(states, blocks[0], biases[0])
        output = states.new_empty(*states.shape[:-1], len(stored))
        for part, block, own_bias in zip(output.split(rows, -1), blocks, biases, strict=True):
            part.copy_(product(states, block, own_bias))
        return output

    return forward
