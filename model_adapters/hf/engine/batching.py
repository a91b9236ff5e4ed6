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

        for first in iter(take, None):
            batch, budget = [first], min(self.tokens, most_tokens or self.tokens)
            while (len(batch) + 1) * len(first.ids) <= budget:
                row = take()
                if row is None:
                    break
                if not together(first, row):
                    waiting.appendleft(row)
                    break
                batch.append(row)
            try:
                values = read(batch)
            except IndexError as error:
                raise ModelError(
                    f"The model failed on a row of {len(first.ids)} tokens ({error}). If that is more than it reads, "
                    "give its length as max_position_embeddings in its config.json."
                ) from error
            except (RuntimeError, MemoryError) as error:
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


LESS_MEMORY = "Try --device-map auto, a larger device or, at the price of exact scores, --dtype bfloat16."
_WORDS_FOR_NO_MEMORY = (
    "out of memory",
    "allocate memory",
    "not enough memory",
    "invalid buffer size",  # MPS
    "_alloc_failed",  # cuBLAS and cuDNN
    "bad_alloc",
    "paging file is too small",  # Windows
)


def is_out_of_memory(error: BaseException) -> bool:
    """Few libraries raise an error of their own for it, and some wrap it in another."""
    if isinstance(error, torch.OutOfMemoryError | MemoryError) or tells_of_memory(str(error)):
        return True
    return error.__cause__ is not None and is_out_of_memory(error.__cause__)


def tells_of_memory(message: str) -> bool:
    return any(words in message.lower() for words in _WORDS_FOR_NO_MEMORY)
