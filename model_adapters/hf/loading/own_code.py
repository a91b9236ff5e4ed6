"""Give a model with code of its own the tensors that its constructor computes.

transformers builds a model without any values. It then fills in the stored weights, and leaves the other tensors to the
model's `_init_weights`. Code from before version 5 does not expect that, and would run on whatever was in memory.
"""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from accelerate import init_empty_weights
from torch import Tensor, nn
from torch.nn.modules.module import register_module_buffer_registration_hook

from ...interface import ModelError


def has_own_code(config: Any, *, is_trusted: bool) -> bool:
    is_foreign = not type(config).__module__.startswith("transformers.")
    return is_foreign or (is_trusted and bool(getattr(config, "auto_map", None)))


@contextmanager
def buffers_left_alone() -> Iterator[None]:
    """A module with an unset buffer would go through `_init_weights`, which may draw its loaded weights anew."""

    def mark(module: nn.Module, name: str, buffer: Any) -> None:
        if buffer is not None:
            buffer._is_hf_initialized = True

    with register_module_buffer_registration_hook(mark):
        yield


@torch.no_grad()
def restore_unsaved_tensors(name: str, model: Any) -> None:
    if not _unsaved_tensors(model):
        return
    with torch.random.fork_rng([]), init_empty_weights(include_buffers=False):
        built, again = (_unsaved_tensors(type(model)(copy.deepcopy(model.config))) for _ in range(2))
    for path, tensor in _unsaved_tensors(model).items():
        value = built.get(path)
        # One that is still without values would fail if it were used, so the model's code has to make it later.
        if value is None or (value.is_meta and tensor.is_meta):
            continue
        if value.is_meta or not torch.equal(value, again[path]):
            raise ModelError(
                f"'{name}' does not store {path}, and its code gives that no fixed value, so the scores would differ "
                "from run to run. Save the model with that tensor among its weights."
            )
        owner, _, attribute = path.rpartition(".")
        device = "cpu" if tensor.is_meta else tensor.device
        setattr(model.get_submodule(owner), attribute, value.to(device, tensor.dtype))


def _unsaved_tensors(model: nn.Module) -> dict[str, Tensor]:
    """Buffers that are not persistent, and tensors that are plain attributes."""
    found: dict[str, Tensor] = {}
    for prefix, module in model.named_modules():
        unsaved = {name: module._buffers.get(name) for name in module._non_persistent_buffers_set} | vars(module)
        found |= {f"{prefix}.{name}".lstrip("."): value for name, value in unsaved.items() if isinstance(value, Tensor)}
    return found
