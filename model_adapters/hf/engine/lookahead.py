"""Tell a causal network from one that sees the tokens that it is meant to predict."""

from typing import Any

import torch

from ...interface import ModelError
from .network import input_device, scoring_mode
from .quantization import working_dtype

# A network that sees both ways is moved about as much by later tokens as by earlier ones. Rounding is thousands of
# times smaller in float32, and each bound lies between the two.
_MOST_SHARE = 0.01
_MOST_SHARE_IN_HALF_PRECISION = 0.1
_SIDE = 3


def refuse_lookahead(model: Any) -> None:
    most = _MOST_SHARE if working_dtype(model) == torch.float32 else _MOST_SHARE_IN_HALF_PRECISION
    # A leak shows every time, and a library's inexact first call only once.
    if all(lookahead_share(model) > most for _ in range(2)):
        raise ModelError(
            "This model looks at later tokens, so it is not a causal language model and its left-to-right scores "
            "would be meaningless. Load it as a masked language model."
        )


def lookahead_share(model: Any) -> float:
    """How far other later tokens move a prediction, as a share of how far other earlier tokens do."""
    vocabulary = model.get_input_embeddings().weight.shape[0]
    # The lowest ids are often reserved, with embeddings that are all alike.
    ids = (vocabulary // 8 + torch.arange(2 * _SIDE + 1)).repeat(3, 1)
    ids[1, -_SIDE:] += 2 * _SIDE
    ids[2, :_SIDE] += 4 * _SIDE
    ids = (ids % vocabulary).to(input_device(model))
    with scoring_mode(model):
        logits = model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[:, : _SIDE + 1].float()
    # Some models rule a token out with a logit of minus infinity.
    logits = logits[..., (logits > -1e4).all(0).all(0)]
    if not logits.numel():
        return 0.0  # Scoring refuses such a model, and names the item.
    same, other_later, other_earlier = logits.log_softmax(-1)
    by_later = (other_later - same).abs().max()
    by_earlier = (other_earlier - same)[_SIDE].abs().max()
    if by_later <= 2 * torch.finfo(working_dtype(model)).eps * logits.abs().max():
        return 0.0
    return float(by_later / by_earlier)
