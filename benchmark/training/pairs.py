"""Training pairs: a context with its true response, or with a turn from elsewhere."""

from collections.abc import Iterator

from rejoinder.model_adapters import Request
from rejoinder.tasks import draw, shuffled

from .corpus import Conversations

ELSEWHERE = 0
NEXT = 1
SAME_CONVERSATION = 2

# A few turns are monologues, which would not fit beside a context.
_MOST_RESPONSE_WORDS = 100


def _responses(turns: list[str]) -> dict[int, str]:
    """The turns that can be a response, by their place in the conversation."""
    responses = {}
    for index, turn in enumerate(turns):
        if index > 0 and len(turn.split()) <= _MOST_RESPONSE_WORDS:
            responses[index] = turn
    return responses


def true_pairs(conversations: Conversations, context_turns: int) -> Iterator[tuple[Request, str]]:
    """Each turn after the first, with its context and its conversation's name."""
    for name, turns in conversations.items():
        for index, response in _responses(turns).items():
            yield Request(response, None, tuple(turns[max(0, index - context_turns) : index])), name


def labelled_pairs(
    conversations: Conversations, context_turns: int, seed: int, *, same_conversation: bool = False
) -> Iterator[tuple[Request, int]]:
    """For each turn after the first, the true pair and one negative of each sort, so the labels are even."""
    responses = {name: _responses(turns) for name, turns in conversations.items()}
    pool = [turn for own in responses.values() for turn in own.values()]
    first = 0
    for name, own in responses.items():
        for place, (index, response) in enumerate(own.items()):
            context = tuple(conversations[name][max(0, index - context_turns) : index])
            others = len(pool) - len(own)
            if not others or (same_conversation and len(own) < 2):
                continue
            # Negatives are drawn from the true responses, so a response alone says nothing about its label.
            yield Request(response, None, context), NEXT
            after_own = first + len(own)
            elsewhere = (after_own + draw(seed, name, index) % others) % len(pool)
            yield Request(pool[elsewhere], None, context), ELSEWHERE
            if same_conversation:
                distance = 1 + draw(seed, "same", name, index) % (len(own) - 1)
                other = (place + distance) % len(own)
                yield Request(pool[first + other], None, context), SAME_CONVERSATION
        first += len(own)


def crossed_pairs(conversations: Conversations, context_turns: int, seed: int) -> Iterator[tuple[Request, int]]:
    """In fours: two true pairs from different conversations, and the same two with their responses swapped.

    Each text is once in a true pair and once in a false one, so a batch can only teach which texts belong together.
    """
    pairs = list(true_pairs(conversations, context_turns))
    waiting: list[Request] = []
    waiting_conversation = None
    for index in shuffled(range(len(pairs)), seed):
        pair, conversation = pairs[index]
        if not waiting or conversation == waiting_conversation:
            waiting.append(pair)
            waiting_conversation = conversation
            continue
        other = waiting.pop()
        yield pair, NEXT
        yield Request(other.text, None, pair.context), ELSEWHERE
        yield other, NEXT
        yield Request(pair.text, None, other.context), ELSEWHERE
