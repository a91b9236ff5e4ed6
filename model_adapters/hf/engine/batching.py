"""Group rows into batches under a token budget that shrinks when memory runs out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from ...interface import ModelError

_BATCH_TOKENS = {"cpu": 1536}
_BATCH_TOKENS_ON_GPU = 16384
_LEAST_FILL = 0.85


class HasIds(Protocol):
    @property
    def ids(self) -> Sequence[int]: ...


R = TypeVar("R", bound=HasIds)
V = TypeVar("V")


def similar_length(first: HasIds, other: HasIds) -> bool:
    return _LEAST_FILL * len(first.ids) <= len(other.ids) <= len(first.ids)


def same_length(first: HasIds, other: HasIds) -> bool:
    return len(first.ids) == len(other.ids)


def right_padded(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows])


def padded_inputs(rows: Sequence[Sequence[int]], pad_id: int = 0) -> dict[str, Tensor]:
    return {"input_ids": right_padded(rows, pad_id), "attention_mask": right_padded([[1] * len(row) for row in rows])}


class Batcher:
    def __init__(self, device: torch.device) -> None:
        self.tokens = _BATCH_TOKENS.get(device.type, _BATCH_TOKENS_ON_GPU)

    def run(
        self,
        rows: Iterable[R],
        read: Callable[[list[R]], V],
        together: Callable[[R, R], bool] = similar_length,
        most_tokens: int | None = None,
    ) -> Iterator[tuple[list[R], V]]:
        """Each batch, with what `read` makes of it. Rows come longest first, so a lack of memory shows at once."""
        upcoming = iter(rows)
        waiting: deque[R] = deque()

        def take() -> R | None:
            return waiting.popleft() if waiting else next(upcoming, None)

        while (first := take()) is not None:
            batch, budget = [first], min(self.tokens, most_tokens or self.tokens)
            while (len(batch) + 1) * len(first.ids) <= budget and (row := take()) is not None:
                if not together(first, row):
                    waiting.appendleft(row)
                    break
                batch.append(row)
            try:
                values = read(batch)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        f"Out of memory on a single row of {len(first.ids)} tokens. {LESS_MEMORY}"
                    ) from None
                self.tokens = len(batch) * len(first.ids) // 2
                waiting.extendleft(reversed(batch))
            else:
                yield batch, values


LESS_MEMORY = "Try --dtype bfloat16, --device-map auto or a larger device."


def is_out_of_memory(error: RuntimeError) -> bool:
    """Only CUDA raises an error of its own for it."""
    return isinstance(error, torch.OutOfMemoryError) or any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )
