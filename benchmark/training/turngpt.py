"""TurnGPT: GPT-2 with a token that ends each turn, and an embedding for each of two speakers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from rejoinder.model_adapters import Checkpoint, ModelError
from rejoinder.model_adapters.hf.engine.batching import padded_inputs
from rejoinder.model_adapters.hf.failures import reading
from rejoinder.model_adapters.hf.scorers.trained import mark
from rejoinder.model_adapters.hf.text.formats import SPEAKERS, TURN_SHIFT, TurnEncoder, speaker_ids
from rejoinder.tasks import shuffled

from .corpus import Conversations, Corpus
from .fitting import Example, fit
from .recipe import TurnGPT

_IGNORED = -100


def train_turngpt(
    recipe: TurnGPT, base: Checkpoint, corpus: Corpus, work: Path, device: str
) -> tuple[Any, Any, dict[str, Any]]:
    with reading(base.id):
        tokenizer: Any = AutoTokenizer.from_pretrained(base.id, revision=base.commit)
        model: Any = AutoModelForCausalLM.from_pretrained(base.id, revision=base.commit, dtype=torch.float32)
    if model.config.model_type != "gpt2":
        raise ModelError(f"TurnGPT starts from a GPT-2, and '{base.id}' is a {model.config.model_type} model.")
    add_dialogue_tokens(model, tokenizer)
    mark(model.config, "turngpt")
    width = min(recipe.window_tokens, model.config.n_positions)
    encoder = TurnEncoder(tokenizer, limit=width)

    def collate(batch: list[Example]) -> Example:
        inputs = padded_inputs([example["input_ids"] for example in batch])
        labels = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, _IGNORED)
        return inputs | {"token_type_ids": speaker_ids(inputs["input_ids"], tokenizer), "labels": labels}

    train = list(_windows(corpus.train, encoder, width))
    validation = list(_windows(corpus.validation, encoder, width))
    validation = shuffled(validation, recipe.seed)[: recipe.validation_size]
    return model, tokenizer, fit(model, recipe, (train, validation), collate, work / "turngpt", device=device)


def add_dialogue_tokens(model: Any, tokenizer: Any) -> None:
    """The turn token starts out as a full stop and the speakers have no effect, which leaves GPT-2 nearly as it was."""
    if not tokenizer.add_tokens([TURN_SHIFT, *SPEAKERS], special_tokens=True):
        return
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    speakers = tokenizer.convert_tokens_to_ids(list(SPEAKERS))
    inputs, outputs = model.get_input_embeddings().weight.data, model.get_output_embeddings().weight.data
    for table in (inputs, outputs):
        table[tokenizer.convert_tokens_to_ids(TURN_SHIFT)] = table[tokenizer.convert_tokens_to_ids(".")]
        # Not zeros: GPT-2's logits are far below 0, so a speaker would get all the probability.
        table[speakers] = table[: tokenizer.vocab_size].mean(0)
    # Every token has a speaker and a position, so the positions can take off what the speakers add.
    model.base_model.wpe.weight.data -= inputs[speakers[0]]


def _windows(conversations: Conversations, encoder: TurnEncoder, width: int) -> Iterator[Example]:
    """Stretches of up to `width` tokens that begin with BOS and a whole turn, as a scored dialogue does."""
    (bos,) = encoder.dialogue_ids([])
    for turns in conversations.values():
        window = [bos]
        for turn in turns:
            window += encoder.dialogue_ids([turn])[1:]
            if len(window) >= width:
                yield {"input_ids": window[:width]}
                window = [bos]
        if len(window) > 1:
            yield {"input_ids": window}
