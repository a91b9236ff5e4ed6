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

# oneDNN is quickest with its own layout of the weights, which is a second copy: worth it for small models only.
SMALL_MODEL = 1_000_000_000
# 16 MB in float32, which the allocator hands out again instead of paging it in afresh.
_WIDENED_AT_ONCE = 4_000_000
_TYPICAL_ROWS = 1024
_FEW_ROWS = 48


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


def cpu_kernels(model: Any) -> Forwards:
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
        elif use_onednn and type(module) is nn.Linear:
            forwards[module] = _onednn_linear(module.weight, module.bias)
        elif use_onednn and type(module) is Conv1D:
            forwards[module] = _onednn_linear(module.weight.T, module.bias)
        elif can_use_onednn and type(module) in (nn.Linear, Conv1D):
            forwards[module] = _onednn_for_few_rows(module)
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


def _onednn_linear(weight: Tensor, bias: Tensor | None, *, gelu: bool = False) -> Callable[[Tensor], Any]:
    laid_out = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _TYPICAL_ROWS)
    after, variant = ("gelu", "tanh") if gelu else ("none", "")
    return lambda states: torch.ops.mkldnn._linear_pointwise(states, laid_out, bias, after, [], variant)


def _onednn_for_few_rows(module: Any) -> Callable[[Tensor], Any]:
    """PyTorch's default lays the weights out anew for each product, which is most of its time on a single sentence."""

    @cache
    def laid_out() -> Callable[[Tensor], Any]:
        return _onednn_linear(module.weight.T if type(module) is Conv1D else module.weight, module.bias)

    def forward(states: Tensor) -> Any:
        if states.shape[:-1].numel() <= _FEW_ROWS:
            return laid_out()(states)
        return type(module).forward(module, states)

    return forward


def _widening_linear(stored: Tensor, bias: Tensor | None) -> Callable[[Tensor], Tensor]:
    """A block of rows at a time, so that no whole matrix is ever held in float32."""
    rows = max(64, _WIDENED_AT_ONCE // stored.shape[1] // 64 * 64)
    blocks = stored.split(rows)
    biases = [None] * len(blocks) if bias is None else bias.split(rows)

    def product(states: Tensor, block: Tensor, own_bias: Tensor | None) -> Tensor:
        if not _prefers_onednn():
            return nn.functional.linear(states, block.float(), own_bias)
        result: Tensor = torch.ops.mkldnn._linear_pointwise(states, block.float(), own_bias, "none", [], "")
        return result

    def forward(states: Tensor) -> Tensor:
        states = states.contiguous()
        if len(blocks) == 1:
            return product(states, blocks[0], biases[0])
        output = states.new_empty(*states.shape[:-1], len(stored))
        for part, block, own_bias in zip(output.split(rows, -1), blocks, biases, strict=True):
            part.copy_(product(states, block, own_bias))
        return output

    return forward
