"""What a task asks of a model, and what comes back. A request says all that the asker decides about its score."""

from collections.abc import Sequence
from typing import Any, NamedTuple

AUTO_START, NO_START, START_IF_NEEDED = "auto", "none", "if_needed"
TOKEN_SUM, WORD_BOUNDARY = "token_sum", "word_boundary"

_NAMED_STARTS = (AUTO_START, NO_START, START_IF_NEEDED)
_NOT_MEANT_AS_TEXT = (*_NAMED_STARTS, "true", "false", "yes", "no", "on", "off", "null", "bos", "eos")


def is_mistaken_start(choice: str) -> bool:
    """True of a start token such as "None", which would be put in front of every text as a word."""
    return choice not in _NAMED_STARTS and choice.strip().lower() in _NOT_MEANT_AS_TEXT


class Reading(NamedTuple):
    """How running text is read: every token is scored, in overlapping windows if the text is long.

    A first token that nothing predicts has the log-probability NaN.
    """

    window: int | None = None
    stride: int | None = None
    word_boundary: bool | None = False
    """None asks for the correction only where it is defined."""
    entropy: bool = False
    as_reply: bool = False
    """True if a chat template or another dialogue format applies."""
    of_words: bool = False
    """True if a masked model is not to see the rest of a token's word, unless the user chose otherwise."""
    top: int = 0
    """How many of the likeliest tokens to give in each token's place."""


class Request(NamedTuple):
    """A text to score: a sentence, a `span` of its characters, or a response to the turns in `context`."""

    text: str
    span: tuple[int, int] | None = None
    context: tuple[str, ...] | None = None
    start_token: str = START_IF_NEEDED
    """What a causal model reads first: `auto`, `none`, `if_needed` or a text."""
    is_answer: bool = False
    """True if the one turn of `context` is a prompt, and the text a possible answer to it."""
    reading: Reading | None = None
    wants_states: bool = False
    """True if the tokens' last-layer states are wanted in place of their log-probabilities."""
    speakers: tuple[str, ...] = ()
    """Two labels to write before the turns, which alternate. The response is the second's."""
    other_forms: tuple[str, ...] | None = None
    """Of an answer: other texts that give it. Fused punctuation counts too, unless this is None."""
    words: tuple[tuple[int, int], ...] = ()
    """The user's own words or other units in running text. By default, words are what stands between spaces."""
    longer_answers: tuple[str, ...] = ()
    """Of an answer: those to its question that begin with one of its forms, as "Bored" does with "B"."""

    @property
    def is_sentence(self) -> bool:
        return self.span is None and self.context is None

    def start(self, users_choice: str | None) -> str:
        """The start that holds for it. The user's choice goes first, and only a sentence can do without one."""
        choice = users_choice or self.start_token
        return AUTO_START if choice == START_IF_NEEDED and not self.is_sentence else choice


class Prediction(NamedTuple):
    """What the model expected in a token's place."""

    rank: int
    """1 for the likeliest token. Tokens that tie have the same."""
    likeliest: list[tuple[str, float]]
    """Tokens, with their probabilities."""


class Score(NamedTuple):
    """Each scored token's natural log-probability, and its characters in the request's text."""

    logprobs: Sequence[float]
    offsets: Sequence[tuple[int, int]]
    unknown_tokens: int = 0
    """Tokens that stand for text which the tokenizer does not know, and characters that it drops."""
    truncated_tokens: int = 0
    value: float | None = None
    """What a pair scorer gives in place of tokens: higher for a response that fits better."""
    straddling_tokens: int = 0
    """Scored tokens that reach beyond the span or the response, by more than the spaces before it."""
    entropies: Sequence[float] = ()
    """If a `Reading` asks for them: the entropy, in nats, of the distribution that predicted each token."""
    states: Any = None
    """If they are wanted: a NumPy array with a row for each token."""
    method: str = TOKEN_SUM
    """Of running text: what the sum of a word's log-probabilities is. It may also name a masked model's variant."""
    predictions: Sequence[Prediction | None] = ()
    """If a `Reading` asks for its `top` tokens: one for each token, or None if nothing predicts it."""
