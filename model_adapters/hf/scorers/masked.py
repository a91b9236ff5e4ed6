"""Scoring by masking: a slot's log-probability, or a text's pseudo-log-likelihood."""

from collections.abc import Iterable, Sequence
from typing import Any

from torch import Tensor

from ...interface import Description, ModelError
from ..engine.architectures import length_limit
from ..engine.batching import padded_inputs, same_length
from ..engine.network import describe
from ..engine.rows import InputRow, masked_rows
from ..text.encoding import Encoder, Target
from .language_model import LanguageModel


class MaskedLM(LanguageModel):
    def __init__(self, model: Any, tokenizer: Any, *, pll: str = "original", fast: bool = True) -> None:
        if tokenizer.mask_token_id is None:
            raise ModelError("The tokenizer has no mask token, so this cannot be scored as a masked language model.")
        limit = length_limit(model, tokenizer)
        super().__init__(model, tokenizer, Encoder(tokenizer, causal=False, limit=limit, within_word=pll != "original"))
        self._pll = pll
        if fast:
            self._try_shortcuts(self._probe())

    @property
    def description(self) -> Description:
        return describe(
            self.model, "masked", "masked positions" if self.network.shortcuts else "all positions", pll=self._pll
        )

    def _rows(self, targets: Sequence[Target], *, may_pack: bool) -> Iterable[InputRow]:
        return masked_rows(targets, self.tokenizer.mask_token_id)

    def _share_a_batch(self, first: InputRow, other: InputRow) -> bool:
        # No padding at all: it leaks into the scores of models that mix positions by convolution or Fourier transform.
        return same_length(first, other)

    def _inputs(self, rows: Sequence[InputRow]) -> dict[str, Tensor]:
        return padded_inputs([row.ids for row in rows])
