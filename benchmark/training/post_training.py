"""BERT-FP's post-training: masked words, and utterance relevance (next turn, same conversation or elsewhere)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import DataCollatorForLanguageModeling

from rejoinder.model_adapters.hf.scorers.pairs import model_inputs

from .fitting import Example
from .objective import labels_of


class PostTraining(nn.Module):
    """A masked language model as the Trainer wants it, with a head for the three sorts of pair."""

    def __init__(self, language_model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.language_model = language_model
        self.head = nn.Linear(language_model.config.hidden_size, 3)
        self._masker = DataCollatorForLanguageModeling(tokenizer)
        self._special_ids = [id_ for id_, token in tokenizer.added_tokens_decoder.items() if token.special]
        _untie(language_model)

    def collate(self, batch: list[Example]) -> Example:
        text = model_inputs([example["inputs"][0] for example in batch], self.language_model.config)
        is_special = torch.isin(text["input_ids"], torch.tensor(self._special_ids))
        text["input_ids"], words = self._masker.torch_mask_tokens(text["input_ids"], is_special)
        return {"text": text, "words": words, "labels": labels_of(batch)}

    def forward(self, text: dict[str, Tensor], words: Tensor, labels: Tensor) -> dict[str, Tensor]:
        """`words` has the true token where one was masked, and a negative number elsewhere."""
        is_masked = words >= 0
        first_states = []

        # The head over the vocabulary is a fifth of BERT's arithmetic, so it gets only the masked places.
        def keep_masked(module: nn.Module, inputs: Any, output: Any) -> None:
            first_states.append(output.last_hidden_state[:, 0])
            output.last_hidden_state = output.last_hidden_state[is_masked][None]

        with self.language_model.base_model.register_forward_hook(keep_masked):
            (word_logits,) = self.language_model(**text).logits
        loss = cross_entropy(self.head(first_states[0]).float(), labels)
        # A short batch may happen to have no masked word.
        if is_masked.any():
            loss = loss + cross_entropy(word_logits.float(), words[is_masked])
        return {"loss": loss}


def _untie(model: nn.Module) -> None:
    """The Trainer saves a plain module with safetensors, which refuses weights that are shared."""
    seen: set[int] = set()
    for module in model.modules():
        for name, parameter in list(module.named_parameters(recurse=False)):
            if id(parameter) in seen:
                setattr(module, name, nn.Parameter(parameter.detach().clone()))
            seen.add(id(parameter))
