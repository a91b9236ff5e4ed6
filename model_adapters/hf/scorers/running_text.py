"""Score every token of texts of any length, with the word-boundary correction and entropy if they are asked for."""

import copy
import math
import sys
from collections.abc import Iterator, Sequence
from functools import partial

import torch
from torch import Tensor

from ...interface import ModelError
from ...requests import TOKEN_SUM, WORD_BOUNDARY, Prediction, Reading, Request, Score
from ..engine.network import Summary
from ..text.encoding import Encoder, Target
from ..text.formats import FormattedEncoder
from ..text.windows import Windows
from .texts import Text, TokenValues, WholeTexts

# Packing needs a mask of the square of a row's length, and long texts have no prefix to share.
_LONGEST_TO_PACK = 512


class RunningTexts(WholeTexts):
    def __init__(self, encoder: Encoder, reading: Reading, vocabulary_size: int) -> None:
        self._encoder, self._reading = copy.copy(encoder), reading
        if not encoder.is_causal and (reading.word_boundary or reading.entropy):
            raise ModelError(
                "The word-boundary correction and entropy need a model that predicts the next token, and this one is "
                "masked. Use a causal model, or leave out --word-boundary and --entropy."
            )
        self._size = encoder.limit if reading.window is None else reading.window
        self._limit = encoder.limit
        # A window in the middle of a reply would lack the format's opening, so such a reply has to fit.
        is_formatted = reading.as_reply and isinstance(encoder, FormattedEncoder)
        self._encoder.limit = self._size if is_formatted else sys.maxsize
        super().__init__(self._encoder.encode if is_formatted else self._encoder.encode_plain)
        is_defined = encoder.is_causal and bool(encoder.vocabulary.word_openers)
        self._corrects = is_defined if reading.word_boundary is None else reading.word_boundary
        if self._corrects:
            self.summaries.append(self._logprob_of_a_boundary(vocabulary_size))
        if reading.entropy:
            self.summaries.append(_entropy)
        if not 0 <= reading.top <= vocabulary_size:
            raise ModelError(
                f"--top can be 1 to {vocabulary_size}, which is all the model's tokens, not {reading.top}."
            )
        if reading.top:
            self.summaries.append(partial(_rank_and_likeliest, count=reading.top))

    def texts(self, requests: Sequence[Request]) -> Iterator[Text]:
        windows_of = [self._windows(request) for request in requests]
        for request, own_windows, encoded in zip(requests, windows_of, self._encode(requests), strict=True):
            windows, lost = own_windows.cut(encoded.target)
            if self._corrects:
                windows[-1] = windows[-1]._replace(stop=windows[-1].stop + 1)
            if self._encoder.is_causal and windows[0].start == 0:
                windows[0] = windows[0]._replace(start=1)
            yield Text(
                request,
                encoded._replace(truncated_tokens=encoded.truncated_tokens + lost),
                [window for window in windows if window.start < window.stop],
                is_long=len(windows) > 1 or len(encoded.offsets) > _LONGEST_TO_PACK,
            )

    def score(self, text: Text, tokens: Sequence[TokenValues]) -> Score:
        length = len(text.encoded.offsets)
        unpredicted = length + self._corrects - len(tokens)
        tokens = [[math.nan] * (1 + len(self.summaries))] * unpredicted + list(tokens)
        logprobs = [token[0] for token in tokens[:length]]
        if self._corrects:
            self._move_spaces(logprobs, text.encoded.target, [token[1] for token in tokens])
        after_boundary = [token[1 + self._corrects :] for token in tokens[:length]]
        entropies = [values[0] for values in after_boundary] if self._reading.entropy else ()
        after_entropy = (values[self._reading.entropy :] for values in after_boundary)
        predictions = list(map(self._prediction, after_entropy)) if self._reading.top else ()
        method = WORD_BOUNDARY if self._corrects else TOKEN_SUM
        if not self._encoder.is_causal:
            method = self._encoder.pll_of(text.request)
        return text.encoded.score(logprobs)._replace(entropies=entropies, method=method, predictions=predictions)

    def _prediction(self, values: Sequence[float]) -> Prediction | None:
        """From the numbers of `_rank_and_likeliest`."""
        if math.isnan(values[0]):
            return None
        ids, probabilities = values[1 : 1 + self._reading.top], values[1 + self._reading.top :]
        texts = [self._encoder.vocabulary.text([int(token)]) for token in ids]
        return Prediction(int(values[0]), list(zip(texts, probabilities, strict=True)))

    def _windows(self, request: Request) -> Windows:
        encoder, size = self._encoder, self._size
        opening = len(encoder.opening(request))
        reserved = max(1, opening) if encoder.is_causal else encoder.backend.num_special_tokens_to_add(False)
        if not reserved < size <= self._limit:
            raise ModelError(f"This model's window can be {reserved + 1} to {self._limit} tokens, not {size}.")
        longest = size - reserved
        stride = min(size // 2, longest) if self._reading.stride is None else self._reading.stride
        if not 1 <= stride <= longest:
            raise ModelError(
                f"With a window of {size} tokens the stride can be 1 to {longest}, not {stride}. "
                "A longer one would leave tokens unscored."
            )
        return Windows(size, stride, opening, looks_ahead=not encoder.is_causal)

    def _logprob_of_a_boundary(self, vocabulary_size: int) -> Summary:
        vocabulary = self._encoder.vocabulary
        if not vocabulary.word_openers:
            raise ModelError(
                "This tokenizer does not mark the start of a word, so the word-boundary correction does not apply. "
                "Leave it out."
            )
        boundaries = torch.tensor([token for token in vocabulary.word_boundaries if token < vocabulary_size])
        return lambda logprobs, rows, _: logprobs.index_select(-1, boundaries.to(logprobs.device)).logsumexp(-1)[rows]

    def _move_spaces(self, logprobs: list[float], target: Target, of_a_boundary: Sequence[float]) -> None:
        """That a word has ended is news about that word, so its probability moves there from the next word."""
        openers = self._encoder.vocabulary.word_openers
        for position in range(1, len(logprobs)):
            if target.ids[target.start + position] in openers:
                logprobs[position - 1] += of_a_boundary[position]
                logprobs[position] -= of_a_boundary[position]
        logprobs[-1] += of_a_boundary[-1]


def _entropy(logprobs: Tensor, rows: Tensor, tokens: Tensor) -> Tensor:
    entropies: Tensor = torch.special.entr(logprobs.exp()).sum(-1)
    return entropies[rows]


def _rank_and_likeliest(logprobs: Tensor, rows: Tensor, tokens: Tensor, *, count: int) -> Tensor:
    """The token's rank, the ids of the likeliest tokens, and then their probabilities. float32 holds any id exactly."""
    ranks = 1 + (logprobs[rows] > logprobs[rows, tokens, None]).sum(-1)
    likeliest = logprobs.topk(count)
    return torch.column_stack([ranks.float(), likeliest.indices[rows].float(), likeliest.values[rows].exp()])
