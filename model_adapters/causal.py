"""Left-to-right scoring, with shared prefixes packed into one row where that is known to be safe."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from .architectures import attention_window, packs, stable_rotary_length
from .encoding import Target
from .interface import Description, ModelError
from .language_model import LanguageModel
from .network import scoring_mode
from .rows import Row, packed_rows, padded_rows

_WIDEST_ROW = 512
_LEAST_FILL = 0.85


class CausalLM(LanguageModel):
    kind = "causal"

    def __init__(self, model: Any, tokenizer: Any, *, fast: bool = True) -> None:
        super().__init__(model, tokenizer)
        self._stable_length = stable_rotary_length(model.config)
        self.packed = False
        self._refuse_lookahead()
        if fast:
            plain = self._probe()
            self._try_shortcuts(plain)
            self.packed = packs(model.config)
            self.packed = self.packed and self._reproduces(plain)

    @property
    def description(self) -> Description:
        return self._describe("packed" if self.packed else "padded", {})

    def _rows(self, targets: Sequence[Target]) -> Iterable[Row]:
        longest = min(attention_window(self.model.config), self._stable_length) if self.packed else 0
        return [
            *padded_rows([target for target in targets if len(target.ids) > longest]),
            *packed_rows([target for target in targets if len(target.ids) <= longest], min(_WIDEST_ROW, self.limit)),
        ]

    def _share_a_batch(self, first: Row, other: Row) -> bool:
        if bool(first.depths) != bool(other.depths):
            return False
        if not first.depths and len(first.ids) > self._stable_length:
            return len(other.ids) == len(first.ids)
        return len(other.ids) >= _LEAST_FILL * len(first.ids)

    def _inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        ids = _right_padded([row.ids for row in rows])
        if not rows[0].depths:
            return {"input_ids": ids, "attention_mask": _right_padded([[1] * len(row.ids) for row in rows])}
        depths = _right_padded([row.depths for row in rows])
        return {"input_ids": ids, "position_ids": depths, "attention_mask": _tree_mask(depths, self.model.dtype)}

    def _refuse_lookahead(self) -> None:
        ids = torch.tensor([[5, 6, 7, 8, 9, 10], [5, 6, 7, 11, 12, 13]], device=self.model.device)
        with scoring_mode(self.model):
            logits = self.model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[:, :3].float()
        rounding = (1e-5 if self.model.dtype == torch.float32 else 0.02) * logits.abs().max()
        if (logits[0] - logits[1]).abs().max() > rounding:
            raise ModelError(
                "This model looks at later tokens, so it is not a causal language model and its left-to-right scores "
                "would be meaningless. Load it as a masked language model."
            )


def _right_padded(rows: Sequence[list[int]]) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([row + [0] * (width - len(row)) for row in rows])


def _tree_mask(depths: Tensor, dtype: torch.dtype) -> Tensor:
    """Let each token see itself and its ancestors. Additive, because eager attention adds even a boolean mask."""
    index = torch.arange(depths.shape[1])
    # In depth-first order a token's descendants run up to the next token that is no deeper.
    closes = (depths[:, None, :] <= depths[:, :, None]) & (index > index[:, None])
    subtree_ends = torch.where(closes, index, len(index)).amin(-1)
    sees = (index <= index[:, None]) & (index[:, None] < subtree_ends[:, None, :])
    return torch.zeros(sees.shape, dtype=dtype).masked_fill_(~sees, torch.finfo(dtype).min)[:, None]
