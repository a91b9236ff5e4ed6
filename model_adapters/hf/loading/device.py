"""The device that a name stands for."""

import torch

from ...checkpoint import first_line
from ...interface import ModelError


def find_device(name: str) -> torch.device:
    if name == "auto" and torch.cuda.is_available():
        name = "cuda"
    elif name == "auto":
        name = "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.ones(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(f"Cannot use the device '{name}': {first_line(error)}. Try --device cpu.") from error
