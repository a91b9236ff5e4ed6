"""Scoring by masking: a slot's log-probability, or a text's pseudo-log-likelihood."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from torch import Tensor

from ...interface import Description, ModelError, RequestError
from ...start_choice import SENTENCES
from ..engine.architectures import length_limit
from ..engine.batching import padded_inputs, same_length
from ..engine.network import describe
from ..engine.rows import InputRow, Reading, masked_rows
from ..text.encoding import Encoder, Target
from .language_model import LanguageModel
from .texts import Text

_MOST_TOKENS = 24
_MASKED_ONE_IN = 4
# In nats a token. Read at the wrong place, a trained model does far worse than that.
_CLEARLY_BETTER = 1.0


class MaskedLM(LanguageModel):
    def __init__(self, model: Any, tokenizer: Any, *, pll: str | None = None, fast: bool = True) -> None:
        if tokenizer.mask_token_id is None:
            raise ModelError("The tokenizer has no mask token, so this cannot be scored as a masked language model.")
        limit = length_limit(model, tokenizer)
        super().__init__(model, tokenizer, Encoder(tokenizer, causal=False, limit=limit, pll=pll))
        self._pll = pll or "original"
        self._predicts_early = self._does_better_one_position_early()
        if fast:
            self._try_shortcuts(self._probe())

    def _does_better_one_position_early(self) -> bool:
        """Models that began as causal ones, or are trained as both, predict a mask from the position before it."""
        vocabulary, mask_id = self.network.vocabulary, self.tokenizer.mask_token_id
        rows = []
        for encoding in self.encoder.vocabulary.encode(SENTENCES, framed=True):
            ids = tuple(encoding.ids[: min(_MOST_TOKENS, self.encoder.limit)])
            hidden = range(2, len(ids) - 1, _MASKED_ONE_IN)
            if hidden and max(*ids, mask_id) < vocabulary:
                # Each mask is read twice: at its own position, and at the one before.
                readings = [Reading(Target(ids, at, at + 1), at, (at - early,)) for at in hidden for early in (0, 1)]
                rows.append(InputRow([mask_id if at in hidden else token for at, token in enumerate(ids)], readings))
        surprisals = [-values[0] for row in rows for values in self._read([row])]
        if not surprisals:
            return False
        at_the_mask, early = fmean(surprisals[::2]), fmean(surprisals[1::2])
        # An untrained model does no better than guessing at either place.
        return early < math.log(vocabulary) and early < at_the_mask - _CLEARLY_BETTER

    @property
    def description(self) -> Description:
        options = {"pll": self._pll} | ({"predicts": "one position early"} if self._predicts_early else {})
        return describe(
            self.model, "masked", "masked positions" if self.network.shortcuts else "all positions", **options
        )

    def _checked(self, text: Text) -> Text:
        if self._predicts_early and not text.request.wants_states and any(own.start == 0 for own in text.targets):
            raise RequestError(
                text.request,
                "this model predicts each token from the position before it, and its tokenizer puts nothing before "
                "the first; save the tokenizer with the start token that the model was trained with",
            )
        return super()._checked(text)

    def _rows(self, targets: Sequence[Target], *, may_pack: bool) -> Iterable[InputRow]:
        return masked_rows(targets, self.tokenizer.mask_token_id, predicts_early=self._predicts_early)

    def _share_a_batch(self, first: InputRow, other: InputRow) -> bool:
        # No padding at all: it leaks into the scores of models that mix positions by convolution or Fourier transform.
        return same_length(first, other)

    def _inputs(self, rows: Sequence[InputRow]) -> dict[str, Tensor]:
        return padded_inputs([row.ids for row in rows])
