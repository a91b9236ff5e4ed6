"""From the tokens of a running text to the words that it was joined from."""

import math
from collections.abc import Iterator, Mapping, Sequence

from rejoinder.model_adapters import Request, Score, share_out
from rejoinder.tasks import Passage, Stimulus, WordStimulus


def request_of(passage: Passage) -> Request:
    """As a response to nothing, so that any adapter scores the first word too."""
    return Request(passage.text, context=())


def word_scores(passage: Passage, score: Score) -> Iterator[Score]:
    """Each word's tokens, with offsets within the word. A word whose first token nothing predicts has none.

    The text's unknown tokens are counted at its first word, since a score does not say where they are.
    """
    for (start, end), share in zip(passage.spans, share_out(passage.spans, score.offsets), strict=True):
        tokens = share.tokens
        if any(math.isnan(score.logprobs[token]) for token in tokens):
            tokens = []
        offsets = [(_within(score.offsets[i][0], start, end), _within(score.offsets[i][1], start, end)) for i in tokens]
        yield (
            Score(
                [score.logprobs[token] for token in tokens],
                offsets,
                unknown_tokens=score.unknown_tokens if start == 0 else 0,
                straddling_tokens=share.straddling_tokens,
                entropies=[score.entropies[token] for token in tokens] if score.entropies else (),
            )
        )


def _within(position: int, start: int, end: int) -> int:
    return min(max(position, start), end) - start


def scores_of_words(stimuli: Sequence[Stimulus], scores: Mapping[Request, Score]) -> list[Score]:
    """For each of a word task's stimuli, its share of its text's score."""
    by_passage: dict[Passage, list[Score]] = {}
    shares = []
    for word in stimuli:
        assert isinstance(word, WordStimulus)
        if word.passage not in by_passage:
            by_passage[word.passage] = list(word_scores(word.passage, scores[request_of(word.passage)]))
        shares.append(by_passage[word.passage][word.words_before])
    return shares
