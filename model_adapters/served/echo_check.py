"""Prove that a server's echoed log-probabilities are right, and find the start token that they are right after."""

from statistics import fmean
from typing import NamedTuple

from ..start_choice import SENTENCES, best_start, is_needed
from .client import Declined
from .echo import Echo, Echoed, Start
from .spelling import as_text

# A server gives no tokenizer, so the usual start tokens are tried.
_CANDIDATES = (
    *("<|endoftext|>", "<|begin_of_text|>", "<s>", "<bos>", "</s>", "<|startoftext|>", "<|im_start|>"),
    "<\uff5cbegin\u2581of\u2581sentence\uff5c>",
)
# In nats. Half precision moves a token far less, and a log-probability from the wrong position far more.
_AGREEMENT = 0.25
_OWN_START = "the server's own"


class Unproven(ValueError):
    """The message is a clause about the server."""


class Proven(NamedTuple):
    start: Start
    name: str
    """For the result. The server's own start token is named, though none is sent."""
    scores_first_token: bool
    sentences: list[Echoed]


class Starts(NamedTuple):
    sentence: Proven
    elsewhere: Proven
    bare: Proven | None
    """With no start token at all, if the server can do that."""


def proven_start(echo: Echo, text: str) -> Proven:
    """Raises `Unproven` unless an echoed token has the log-probability that it has when the server writes it."""
    try:
        opening = echo.opening(text, SENTENCES[0])
        start = Start(text, len(opening))
        tokens_before = _check_against_writing(echo, start)
        sentences = [echo.read(start, sentence) for sentence in SENTENCES]
    except Declined as error:
        raise Unproven(f"the server gives no log-probabilities for a prompt: it {error.cause}") from None
    if len({value for echoed in sentences for value in echoed.logprobs}) <= len(SENTENCES):
        raise Unproven("the server echoes the same few log-probabilities for every token")
    name = text
    if not text and tokens_before:
        name = "".join(opening) or _OWN_START
    if sentences[0].logprobs[0] is not None:
        return Proven(start, name, True, sentences)
    forces_first = bool(text) and _can_be_forced(echo, text, sentences[0].tokens[0])
    return Proven(start._replace(forces_first=forces_first), name, forces_first, sentences)


def _check_against_writing(echo: Echo, start: Start) -> int:
    """Returns how many tokens the model read before the text."""
    for sentence in SENTENCES:
        for words in (sentence.rpartition(" ")[0], " ".join(sentence.split()[:3])):
            written = echo.next_token(start.text + words)
            word = as_text(written.token)
            if not word.strip() or not word.isascii():
                continue
            # A token that is decoded alone may have lost its space.
            for continued in dict.fromkeys((words + word, f"{words} {word.lstrip()}")):
                echoed = echo.read(start, continued)
                last = echoed.logprobs[-1]
                is_same_token = echoed.tokens[-1] == written.token and echoed.offsets[-1][0] == len(words)
                if is_same_token and last is not None and abs(last - written.logprob) <= _AGREEMENT:
                    if not written.prompt_tokens:
                        return start.echoed or int(echoed.logprobs[0] is not None)
                    return written.prompt_tokens - (len(echoed.tokens) - 1)
    raise Unproven(
        "the log-probabilities that the server echoes are not those that it gives the same tokens in writing"
    )


def _can_be_forced(echo: Echo, start: str, token: str) -> bool:
    """The bias must choose the token, and must not show in its log-probability."""
    try:
        likeliest = echo.next_token(start)
        again = echo.forced(start, likeliest.token) if likeliest.token.strip() else likeliest.logprob
        other = echo.forced(start, token)
    except Declined:
        return False
    if again is None or other is None:
        return False
    return abs(again - likeliest.logprob) <= 1e-3 and other <= likeliest.logprob + 1e-3 and other < -1e-3


def found_starts(echo: Echo) -> Starts:
    """By the rule for a local model, among the starts after which the server can be trusted."""
    try:
        plain = proven_start(echo, "")
    except Unproven as error:
        plain, failure = None, error
    if plain and plain.name:
        return Starts(plain, plain, None)
    proven = []
    for candidate in _single_tokens(echo):
        try:
            proven.append(proven_start(echo, candidate))
        except Unproven:
            continue
    if not proven:
        if plain is None:
            raise failure
        return Starts(plain, plain, plain)
    by_text = {each.start.text: each for each in proven}
    chosen = by_text[best_start({text: _surprisal(each, 0) for text, each in by_text.items()})]
    if plain is None or is_needed(_surprisal(chosen, 1), _surprisal(plain, 1)):
        return Starts(chosen, chosen, plain)
    return Starts(plain, chosen, plain)


def _single_tokens(echo: Echo) -> list[str]:
    try:
        plain = echo.length(SENTENCES[0])
        return [text for text in _CANDIDATES if echo.length(text + SENTENCES[0]) == plain + 1]
    except Declined:
        return []


def _surprisal(proven: Proven, skipped: int) -> float:
    return -fmean(value for echoed in proven.sentences for value in echoed.logprobs[skipped:] if value is not None)
