"""Tell a causal network from one that sees the tokens that it is meant to predict."""

from typing import Any

import torch

from ...interface import ModelError
from .network import input_device, scoring_mode


def refuse_lookahead(model: Any) -> None:
    ids = torch.tensor([[5, 6, 7, 8, 9, 10], [5, 6, 7, 11, 12, 13]], device=input_device(model))
    with scoring_mode(model):
        logits = model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[:, :3].float()
    rounding = (1e-5 if model.dtype == torch.float32 else 0.02) * logits.abs().max()
    if (logits[0] - logits[1]).abs().max() > rounding:
        raise ModelError(
            "This model looks at later tokens, so it is not a causal language model and its left-to-right scores "
            "would be meaningless. Load it as a masked language model."
        )
