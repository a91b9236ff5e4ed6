"""Load a large checkpoint's matrices in the 16 bits that they are stored in, and all else in float32."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from torch import nn
from torch.nn.modules.module import register_module_parameter_registration_hook

from ...checkpoint import Checkpoint, checkpoint_file
from ..engine import kernels

_WEIGHTS = "model.safetensors"
_NARROW = {"BF16": torch.bfloat16, "F16": torch.float16}
_FLOATING = (*_NARROW, "F32", "F64")


class Narrowing(NamedTuple):
    dtype: torch.dtype
    above: int
    """A matrix with more elements than this cannot have been stored in another type."""


def narrowing_of(checkpoint: Checkpoint) -> Narrowing | None:
    """None if nothing would be gained. The files decide, since a config can name another type than they hold."""
    sizes = dict.fromkeys(_FLOATING, 0)
    for file in _weight_files(checkpoint):
        with safe_open(file, "pt") as stored:
            for name in stored.keys():  # noqa: SIM118 (it is no mapping)
                header = stored.get_slice(name)
                if len(header.get_shape()) > 1 and header.get_dtype() in sizes:
                    sizes[header.get_dtype()] += math.prod(header.get_shape())
    narrow = max(_NARROW, key=sizes.__getitem__)
    if sizes[narrow] <= kernels.SMALL_MODEL:
        return None
    # Loading renames and fuses weights, so only their sizes can tell which were stored otherwise.
    return Narrowing(_NARROW[narrow], above=sum(sizes.values()) - sizes[narrow])


def _weight_files(checkpoint: Checkpoint) -> list[Path]:
    whole = checkpoint_file(checkpoint, _WEIGHTS, if_at_hand=True)
    if whole:
        return [whole]
    index = checkpoint_file(checkpoint, f"{_WEIGHTS}.index.json", if_at_hand=True)
    shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index else set()
    return list(filter(None, (checkpoint_file(checkpoint, name) for name in sorted(shards))))


@contextmanager
def narrow_matrices(narrowing: Narrowing | None) -> Iterator[None]:
    """transformers builds a model without weights, and loads each in the type that it was built with.

    Building the whole model in 16 bits would also round what it computes for itself, such as Gemma's scale.
    """

    def narrowed(module: nn.Module, name: str, weight: nn.Parameter) -> nn.Parameter | None:
        is_empty_matrix = weight.is_meta and weight.dtype == torch.float32 and weight.ndim > 1
        if narrowing and is_empty_matrix and weight.numel() > narrowing.above:
            return nn.Parameter(weight.to(narrowing.dtype))
        return None

    with register_module_parameter_registration_hook(narrowed):  # type: ignore[arg-type]
        yield
