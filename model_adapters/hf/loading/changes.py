"""Keep a folder's scores those of the files that were hashed, even while a trainer saves over them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from ...checkpoint import Checkpoint, Stamp, changed_error, folder_hash, folder_stamp
from ..engine.widening import is_widened


class FolderWatch:
    """Watches a checkpoint's folder, and its base model's. A commit on the Hub never changes."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._stamps: dict[Path, Stamp] = {}
        self._has_warned = False
        link: Checkpoint | None = checkpoint
        while link:
            if link.weights_hash:
                folder = Path(link.id).absolute()
                self._stamps[folder] = folder_stamp(folder)
                # The same contents may have been saved again.
                if self._stamps[folder] != link.stamp and folder_hash(folder) != link.weights_hash:
                    raise changed_error(folder)
            link = link.base

    @contextmanager
    def loading(self) -> Iterator[None]:
        """A change also explains whatever else goes wrong, such as a file that is half written."""
        try:
            yield
        finally:
            self._refuse_a_change()

    def protect(self, model: Any) -> None:
        """Loaded weights are a view of their file, so `cp` would alter them in place. Copies cannot be altered."""
        if not self._stamps:
            return
        tensors = list(chain(model.parameters(), model.buffers()))
        # Offloaded weights are read again for each batch, and quantizers keep tensors in places of their own.
        # A large model's copy would double its memory.
        if getattr(model, "is_quantized", False) or is_widened(model) or any(tensor.is_meta for tensor in tensors):
            after_each_pass = self._refuse_a_change
        else:
            after_each_pass = self._warn_of_a_change
            for tensor in tensors:
                if tensor.device.type == "cpu":
                    tensor.data = tensor.data.clone()
        for module in {model, model.base_model}:
            module.register_forward_hook(after_each_pass)

    def _changed(self) -> list[Path]:
        return [folder for folder, stamp in self._stamps.items() if folder_stamp(folder) != stamp]

    def _refuse_a_change(self, *_: Any) -> None:
        for folder in self._changed():
            raise changed_error(folder)

    def _warn_of_a_change(self, *_: Any) -> None:
        if self._has_warned:
            return
        for folder in self._changed():
            self._has_warned = True
            warnings.warn(
                f"The files in '{folder}' changed during scoring. The scores and the recorded hash are both those "
                "of the weights that were loaded before.",
                stacklevel=2,
            )
