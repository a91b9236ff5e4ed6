"""Weights that are kept in the 16 bits they were stored in, and widened to float32 as they are used.

Widening is exact, so the scores are those of float32 weights, in half the memory.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

NARROW_DTYPES = (torch.bfloat16, torch.float16)
CHANGES_A_WEIGHT = "a weight that is kept in 16 bits cannot be changed"

_aten = torch.ops.aten
# These only pick or rearrange elements, so the result can stay narrow.
_VIEWS = {
    *(_aten.alias.default, _aten.detach.default, _aten.t.default, _aten.transpose.int, _aten.permute.default),
    *(_aten.select.int, _aten.slice.Tensor, _aten.view.default, _aten.unsqueeze.default, _aten.expand.default),
}
_LOOKUPS = {_aten.embedding.default, _aten.index.Tensor, _aten.index_select.default}


class Widened(Tensor):
    """To all other code this is a float32 tensor, so every architecture takes the path that it takes in float32."""

    stored: Tensor
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    @staticmethod
    def __new__(cls, stored: Tensor) -> "Widened":
        layout = {"strides": stored.stride(), "storage_offset": stored.storage_offset(), "device": stored.device}
        return Tensor._make_wrapper_subclass(cls, stored.shape, dtype=torch.float32, **layout)  # type: ignore[arg-type]

    def __init__(self, stored: Tensor) -> None:
        self.stored = stored

    def __repr__(self, *, tensor_contents: Any = None) -> str:  # type: ignore[override]
        return f"Widened({self.stored.dtype}, {list(self.shape)})"

    @property
    def data(self) -> Tensor:
        return self.detach()

    @data.setter
    def data(self, _: Tensor) -> None:
        raise RuntimeError(CHANGES_A_WEIGHT)

    # With these two, `Module.to` moves what is stored.
    def __tensor_flatten__(self) -> tuple[list[str], None]:
        return ["stored"], None

    @staticmethod
    def __tensor_unflatten__(inner: dict[str, Tensor], *_: Any) -> "Widened":
        return Widened(inner["stored"])

    @classmethod
    def __torch_dispatch__(cls, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        kwargs = kwargs or {}
        if args and isinstance(args[0], Widened):
            stored, others = args[0].stored, args[1:]
            if operation in _VIEWS:
                return Widened(operation(stored, *others, **kwargs))
            if operation in _LOOKUPS:
                return operation(stored, *others, **kwargs).float()
            if operation is _aten._to_copy.default and kwargs.get("dtype") in (None, torch.float32):
                return Widened(operation(stored, **kwargs | {"dtype": stored.dtype}))
            if operation._schema.is_mutable and "out" not in kwargs:
                raise RuntimeError(CHANGES_A_WEIGHT)
        args, kwargs = tree_map_only(Widened, lambda weight: weight.stored.float(), (args, kwargs))
        return operation(*args, **kwargs)


def widen_on_use(model: nn.Module) -> None:
    narrow = [weight for weight in model.parameters() if weight.dtype in NARROW_DTYPES]
    # An offloaded weight is only a placeholder, to whose type accelerate converts it for each use.
    _replace(model, {weight: weight.float() if weight.is_meta else Widened(weight.detach()) for weight in narrow})


def widen_for_good(model: nn.Module, weights: Iterable[Tensor]) -> None:
    """For those that are about to be changed, to values that 16 bits may not hold."""
    _replace(model, {weight: weight.stored.float() for weight in weights if isinstance(weight, Widened)})


def _replace(model: nn.Module, replacements: dict[Tensor, Tensor]) -> None:
    """Tied weights stay tied."""
    parameters = {old: nn.Parameter(new, requires_grad=False) for old, new in replacements.items()}
    for module in model.modules():
        for name, weight in module._parameters.items():
            if weight is not None and weight in parameters:
                module._parameters[name] = parameters[weight]


def is_widened(model: nn.Module) -> bool:
    return any(isinstance(weight, Widened) for weight in model.parameters())
