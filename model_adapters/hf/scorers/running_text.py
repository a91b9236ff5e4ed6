"""Score every token of texts of any length, with the word-boundary correction and entropy if they are asked for."""

import copy
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ...interface import (
    Description,
    Flaws,
    ModelError,
    Plan,
    ReadingOptions,
    Request,
    Score,
    ShownToken,
    Step,
    require_finite,
)
from ..engine.network import Summary
from ..text.encoding import Encoded, Target
from ..text.formats import FormattedEncoder
from ..text.windows import Windows

if TYPE_CHECKING:
    from .language_model import LanguageModel

_WINDOWS_AT_ONCE = 32
# Packing needs a mask of the square of a row's length, and long texts have no prefix to share.
_LONGEST_TO_PACK = 512

TokenValues = list[float]
"""A token's log-probability, and then each summary of the distribution that predicted it."""


@dataclass
class _Text:
    request: Request
    encoded: Encoded
    windows: list[Target]
    has_unscored_start: bool


class RunningText:
    def __init__(self, scorer: "LanguageModel", reading: ReadingOptions) -> None:
        self._scorer, self._reading = scorer, reading
        self._encoder = copy.copy(scorer.encoder)
        if not self._encoder.is_causal and (reading.word_boundary or reading.entropy):
            raise ModelError(
                "The word-boundary correction and entropy need a model that predicts the next token, and this one is "
                "masked. Use a causal model, or leave out --word-boundary and --entropy."
            )
        self._windows = self._checked_windows()
        # A window in the middle of a reply would lack the format's opening, so such a reply has to fit.
        self._is_formatted = reading.as_reply and isinstance(self._encoder, FormattedEncoder)
        self._encoder.limit = self._windows.size - int(reading.word_boundary) if self._is_formatted else sys.maxsize
        self._summaries: list[Summary] = []
        if reading.word_boundary:
            self._summaries.append(self._logprob_of_a_new_word())
        if reading.entropy:
            self._summaries.append(_entropy)

    @property
    def description(self) -> Description:
        return self._scorer.description

    def _checked_windows(self) -> Windows:
        encoder, reading = self._encoder, self._reading
        if encoder.is_causal:
            opening = len(encoder.start.elsewhere)
            reserved = max(1, opening)
        else:
            opening = len(encoder.start.sentence)
            reserved = encoder.backend.num_special_tokens_to_add(False)
        size = encoder.limit if reading.window is None else reading.window
        if not reserved < size <= encoder.limit:
            raise ModelError(f"This model's window can be {reserved + 1} to {encoder.limit} tokens, not {size}.")
        longest = size - reserved
        stride = min(size // 2, longest) if reading.stride is None else reading.stride
        if not 1 <= stride <= longest:
            raise ModelError(
                f"With a window of {size} tokens the stride can be 1 to {longest}, not {stride}. "
                "A longer one would leave tokens unscored."
            )
        return Windows(size, stride, opening, looks_ahead=not encoder.is_causal)

    def _logprob_of_a_new_word(self) -> Summary:
        tokens = self._encoder.vocabulary.word_openers
        if not tokens:
            raise ModelError(
                "This tokenizer does not mark the start of a word, so the word-boundary correction does not apply. "
                "Leave it out."
            )
        openers = torch.tensor([token for token in tokens if token < self._scorer.network.vocabulary])
        return lambda logprobs: logprobs.index_select(-1, openers.to(logprobs.device)).logsumexp(-1)

    def tokens(self, requests: Sequence[Request]) -> list[list[ShownToken]]:
        shown = []
        for text in self._texts(requests):
            target = text.encoded.target
            shown.append(self._encoder.vocabulary.shown(target.ids, max(1, target.start), target.stop))
        return shown

    def flaws(self, requests: Sequence[Request]) -> list[Flaws]:
        return [text.encoded.flaws for text in self._texts(requests)]

    def plan(self, requests: Sequence[Request]) -> Plan:
        texts = list(self._texts(requests))
        groups = list(self._groups(texts))
        return Plan(sum(scorer.tokens_to_run(targets) for scorer, targets in groups), self._steps(texts, groups))

    def _texts(self, requests: Sequence[Request]) -> Iterator[_Text]:
        encode = self._encoder.encode if self._is_formatted else self._encoder.encode_plain
        for request, encoded in zip(requests, encode(requests), strict=True):
            self._scorer.check_known(request, encoded)
            target = encoded.target
            if self._reading.word_boundary:
                # Any token will do. Only the distribution that predicts it is used.
                target = Target((*target.ids, 0), target.start, target.stop + 1)
            windows, lost = self._windows.cut(target)
            has_unscored_start = self._encoder.is_causal and windows[0].start == 0
            if has_unscored_start:
                windows[0] = windows[0]._replace(start=1)
            encoded = encoded._replace(truncated_tokens=encoded.truncated_tokens + lost)
            yield _Text(request, encoded, [each for each in windows if each.start < each.stop], has_unscored_start)

    def _groups(self, texts: Sequence[_Text]) -> Iterator[tuple["LanguageModel", list[Target]]]:
        """Short texts go together, to share work. Long ones go a few windows at a time, which bounds the memory."""
        short: dict[Target, None] = {}
        long: dict[Target, None] = {}
        for text in texts:
            is_short = len(text.windows) == 1 and len(text.encoded.offsets) <= _LONGEST_TO_PACK
            (short if is_short else long).update(dict.fromkeys(text.windows))
        yield self._scorer, list(short)
        windows = [window for window in long if window not in short]
        for first in range(0, len(windows), _WINDOWS_AT_ONCE):
            yield self._scorer.unpacked(), windows[first : first + _WINDOWS_AT_ONCE]

    def _steps(self, texts: Sequence[_Text], groups: Sequence[tuple["LanguageModel", list[Target]]]) -> Iterator[Step]:
        readers: dict[Target, list[_Text]] = {}
        unread = {text.request: set(text.windows) for text in texts}
        for text in texts:
            for window in unread[text.request]:
                readers.setdefault(window, []).append(text)
        values: dict[Target, list[TokenValues]] = {}
        single_tokens = {text.request: self._score(text, values) for text in texts if not text.windows}
        if single_tokens:
            yield Step(0, single_tokens)
        for scorer, targets in groups:
            for tokens, finished in scorer.summarized_batches(targets, self._summaries):
                values |= finished
                scores = {}
                for window in finished:
                    for text in readers[window]:
                        unread[text.request].discard(window)
                        if not unread[text.request]:
                            scores[text.request] = self._score(text, values)
                yield Step(tokens, scores)

    def _score(self, text: _Text, values: dict[Target, list[TokenValues]]) -> Score:
        tokens = [token for window in text.windows for token in values[window]]
        require_finite(text.request, (value for token in tokens for value in token))
        if text.has_unscored_start:
            tokens.insert(0, [math.nan] * (1 + len(self._summaries)))
        encoded = text.encoded
        own = tokens[: len(encoded.offsets)]
        logprobs = [token[0] for token in own]
        if self._reading.word_boundary:
            self._move_spaces(logprobs, encoded.target, [token[1] for token in tokens])
        return Score(
            logprobs,
            encoded.offsets,
            encoded.unknown_tokens,
            encoded.truncated_tokens,
            straddling_tokens=encoded.straddling_tokens,
            entropies=[token[-1] for token in own] if self._reading.entropy else (),
        )

    def _move_spaces(self, logprobs: list[float], target: Target, of_a_new_word: Sequence[float]) -> None:
        """That a word has ended is news about that word, so its probability moves there from the next word."""
        openers = self._encoder.vocabulary.word_openers
        for position in range(1, len(logprobs)):
            if target.ids[target.start + position] in openers:
                logprobs[position - 1] += of_a_new_word[position]
                logprobs[position] -= of_a_new_word[position]
        logprobs[-1] += of_a_new_word[-1]


def _entropy(logprobs: Tensor) -> Tensor:
    entropies: Tensor = torch.special.entr(logprobs.exp()).sum(-1)
    return entropies
