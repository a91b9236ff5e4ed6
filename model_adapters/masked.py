"""Scoring by masking: a slot's log-probability, or a text's pseudo-log-likelihood."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from .encoding import Target
from .interface import Description, ModelError
from .language_model import LanguageModel
from .rows import Row, masked_rows


class MaskedLM(LanguageModel):
    kind = "masked"

    def __init__(self, model: Any, tokenizer: Any, *, pll: str = "original", fast: bool = True) -> None:
        if tokenizer.mask_token_id is None:
            raise ModelError("The tokenizer has no mask token, so this cannot be scored as a masked language model.")
        super().__init__(model, tokenizer, within_word=pll == "within_word_l2r")
        self._pll = pll
        if fast:
            self._try_shortcuts(self._probe())

    @property
    def description(self) -> Description:
        return self._describe("masked positions" if self.network.shortcuts else "all positions", {"pll": self._pll})

    def _rows(self, targets: Sequence[Target]) -> Iterable[Row]:
        return masked_rows(targets, self.tokenizer.mask_token_id)

    def _share_a_batch(self, first: Row, other: Row) -> bool:
        # No padding at all: it leaks into the scores of models that mix positions by convolution or Fourier transform.
        return len(first.ids) == len(other.ids)

    def _inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        ids = torch.tensor([row.ids for row in rows])
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
