"""The examples that a pair scorer trains and validates on."""

from itertools import islice
from math import ceil

from rejoinder.model_adapters import Request, RequestError
from rejoinder.model_adapters.hf.scorers.trained import PairFormat
from rejoinder.tasks import TaskError, draw, shuffled

from .corpus import Conversations, Corpus
from .fitting import Example
from .pairs import crossed_pairs, labelled_pairs, true_pairs
from .recipe import BertFP


def examples_of(
    recipe: BertFP, corpus: Corpus, layout: PairFormat, *, same_conversation: bool = False
) -> tuple[list[Example], list[Example]]:
    """A cross-encoder's have a `label`. A bi-encoder's are all true, and are each other's negatives."""
    most_to_train_on = recipe.steps * recipe.batch_size if recipe.steps else None
    if recipe.encoding == "bi":
        train = _true_examples(recipe, corpus.train, most_to_train_on)
        validation = _true_examples(recipe, corpus.validation, recipe.validation_size)
    else:
        if recipe.trains_in_fours and not same_conversation:
            train = _crossed_examples(recipe, corpus.train, most_to_train_on)
        else:
            train = _labelled_examples(recipe, corpus.train, most_to_train_on, same_conversation=same_conversation)
        validation = _labelled_examples(
            recipe, corpus.validation, recipe.validation_size, same_conversation=same_conversation
        )
    if not train or not validation:
        raise TaskError(f"{corpus.name} has too few turns to make pairs for both training and validation.")
    return _encoded(train, layout), _encoded(validation, layout)


def _true_examples(recipe: BertFP, conversations: Conversations, most: int | None) -> list[tuple[Request, Example]]:
    pairs = list(true_pairs(conversations, recipe.context_turns))
    chosen = [pairs[index] for index in shuffled(range(len(pairs)), recipe.seed)[:most]]
    # Numbers stand for the texts, so that a batch can compare them.
    return [(pair, {"sources": (draw(name) // 2, draw(pair.text) // 2)}) for pair, name in chosen]


def _crossed_examples(recipe: BertFP, conversations: Conversations, most: int | None) -> list[tuple[Request, Example]]:
    pairs = islice(crossed_pairs(conversations, recipe.context_turns, recipe.seed), most)
    return [(pair, {"label": label}) for pair, label in pairs]


def _labelled_examples(
    recipe: BertFP, conversations: Conversations, most: int | None, *, same_conversation: bool
) -> list[tuple[Request, Example]]:
    sorts = 3 if same_conversation else 2
    pairs = list(labelled_pairs(conversations, recipe.context_turns, recipe.seed, same_conversation=same_conversation))
    # Whole contexts are sampled, which keeps the labels even.
    starts = shuffled(range(0, len(pairs), sorts), recipe.seed)
    if most:
        starts = starts[: ceil(most / sorts)]
    return [(pair, {"label": label}) for start in starts for pair, label in pairs[start : start + sorts]]


def _encoded(pairs: list[tuple[Request, Example]], layout: PairFormat) -> list[Example]:
    examples = []
    for pair, facts in pairs:
        try:
            inputs = layout.inputs(pair)
        except RequestError as error:
            raise TaskError(f"Cannot train on the turn {error.request.text[:60]!r}: {error}.") from None
        examples.append({"inputs": inputs, "input_ids": inputs[0].ids} | facts)
    return examples
