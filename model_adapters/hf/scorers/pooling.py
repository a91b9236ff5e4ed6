"""From token states to one vector for a text."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

POOLINGS = ("cls", "max", "mean", "mean_sqrt_len_tokens", "weightedmean", "lasttoken")


def pooled(states: Tensor, counted: Tensor, pooling: str) -> Tensor:
    """Rows are padded on the right, and `counted` is 1 for the tokens that count."""
    rows = torch.arange(len(states), device=states.device)
    positions = torch.arange(1, states.shape[1] + 1, device=states.device)
    if pooling == "cls":
        return states[rows, counted.argmax(1)]
    if pooling == "lasttoken":
        return states[rows, (counted * positions).argmax(1)]
    if pooling == "max":
        return states.masked_fill(counted[..., None] == 0, -torch.inf).amax(1)
    if pooling == "weightedmean":
        counted = counted * positions
    weights = counted[..., None].to(states.dtype)
    divisor = weights.sum(1).sqrt() if pooling == "mean_sqrt_len_tokens" else weights.sum(1)
    return (states * weights).sum(1) / divisor


# In these layers, attributes are named as the weights are in a sentence-transformers folder.


class Dense(nn.Module):
    def __init__(self, linear: nn.Linear, activation: nn.Module, *, use_residual: bool) -> None:
        super().__init__()
        self.linear, self.activation_function = linear, activation
        self.residual: nn.Module | None = None
        if use_residual and linear.in_features == linear.out_features:
            self.residual = nn.Identity()
        elif use_residual:
            self.residual = nn.Linear(linear.in_features, linear.out_features, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:
        output: Tensor = self.activation_function(self.linear(vectors))
        if self.residual is not None:
            output = output + self.residual(vectors)
        return output


class LayerNorm(nn.Module):
    def __init__(self, dimension: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(dimension)

    def forward(self, vectors: Tensor) -> Tensor:
        output: Tensor = self.norm(vectors)
        return output


class Normalize(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors)


@dataclass(frozen=True)
class EmbeddingSettings:
    """The defaults are for a checkpoint that states none: the mean of the token states."""

    poolings: tuple[str, ...] = ("mean",)
    layers: tuple[nn.Module, ...] = ()
    prompt: str = ""
    include_prompt: bool = True
    """Whether the prompt's tokens are pooled too."""
    lowercase: bool = False
    limit: int | None = None
    dimensions: int | None = None
    """How many of the last layer's dimensions are kept."""

    def as_options(self) -> dict[str, str]:
        """For the result, which names a further setting only where it is in use."""
        normalizes = bool(self.layers) and isinstance(self.layers[-1], Normalize)
        inner = self.layers[:-1] if normalizes else self.layers
        options = {"pooling": "+".join(self.poolings), "normalize": str(normalizes).lower()}
        if inner:
            options["layers"] = "+".join(type(layer).__name__ for layer in inner)
        if self.prompt:
            options |= {"prompt": self.prompt, "include_prompt": str(self.include_prompt).lower()}
        if self.lowercase:
            options["lowercase"] = "true"
        if self.dimensions:
            options["dimensions"] = str(self.dimensions)
        return options
