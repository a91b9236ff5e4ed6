"""BERT-FP and its ablations: an encoder and a head, trained to tell true responses from others."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer, DataCollatorForLanguageModeling

from rejoinder.model_adapters import Checkpoint
from rejoinder.model_adapters.hf.scorers.trained import (
    END_OF_TURN,
    PairFormat,
    PairModel,
    PairSettings,
    TrainedPairScorer,
    model_inputs,
    reading,
)
from rejoinder.tasks import TaskError

from .corpus import Corpus
from .examples import examples_of
from .fitting import Example, fit, training_device, without_dropout
from .frozen import fit_head
from .objective import Objective, labels_of
from .recipe import BertFP


def train_bert_fp(
    recipe: BertFP, base: Checkpoint, corpus: Corpus, work: Path, device: str, vectors: Path | None
) -> tuple[Any, Any, dict[str, Any]]:
    """`vectors` is a folder in which frozen models share their encoder's outputs."""
    if recipe.post_training_steps and recipe.encoding != "cross":
        raise TaskError("Post-training reads a context and a response together, so it needs `encoding: cross`.")
    with reading(base.id):
        tokenizer: Any = AutoTokenizer.from_pretrained(base.id, revision=base.commit)
    if recipe.turn_token:
        tokenizer.add_tokens([END_OF_TURN], special_tokens=True)
    encoder = _load(AutoModel, base, tokenizer)
    settings = PairSettings(**recipe.model_dump(include=set(PairSettings.__dataclass_fields__)))
    layout = PairFormat(encoder, tokenizer, settings)

    outcome = {}
    if recipe.post_training_steps:
        post = _PostTraining(_load(AutoModelForMaskedLM, base, tokenizer))
        masker = DataCollatorForLanguageModeling(tokenizer)
        unmaskable = torch.tensor([i for i, token in tokenizer.added_tokens_decoder.items() if token.special])

        def collate_masked(batch: list[Example]) -> Example:
            text = model_inputs([example["inputs"][0] for example in batch], encoder.config)
            is_special = torch.isin(text["input_ids"], unmaskable)
            masked_ids, words = masker.torch_mask_tokens(text["input_ids"], is_special)
            text["input_ids"] = masked_ids
            return {"text": text, "words": words, "labels": labels_of(batch)}

        short = recipe.model_copy(update={"steps": recipe.post_training_steps})
        examples = examples_of(short, corpus, layout, same_conversation=True)
        outcome["post_training"] = fit(post, short, examples, collate_masked, work / "post-training", device=device)
        encoder.load_state_dict(post.language_model.base_model.state_dict(), strict=False)
    model = PairModel(encoder.requires_grad_(not recipe.frozen), settings)
    examples = examples_of(recipe, corpus, layout)
    if recipe.frozen:
        if not recipe.dropout:
            without_dropout(model)
        scorer = TrainedPairScorer(model.to(training_device(device)), tokenizer)
        outcome |= fit_head(model, scorer, recipe, examples, vectors or work / "vectors")
    else:
        objective, rate = Objective(model), recipe.head_learning_rate
        outcome |= fit(
            objective, recipe, examples, objective.collate, work / "pairs", device=device, head_learning_rate=rate
        )
    return model, tokenizer, outcome


def _load(auto_class: Any, base: Checkpoint, tokenizer: Any) -> Any:
    """The new turn token starts out as the separator, which is the nearest thing that the encoder knows."""
    with reading(base.id):
        model = auto_class.from_pretrained(base.id, revision=base.commit, dtype=torch.float32)
        known = len(model.get_input_embeddings().weight)
        if len(tokenizer) > known:
            model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
            table = model.get_input_embeddings().weight.data
            table[known:] = table[tokenizer.sep_token_id]
    return model


class _PostTraining(nn.Module):
    """Utterance relevance (next, same conversation or elsewhere) plus masked language modelling."""

    def __init__(self, language_model: Any) -> None:
        super().__init__()
        self.language_model = language_model
        self.head = nn.Linear(language_model.config.hidden_size, 3)
        # The Trainer saves a plain module with safetensors, which refuses weights that are shared.
        owners: set[int] = set()
        for module in language_model.modules():
            for name, parameter in list(module.named_parameters(recurse=False)):
                if id(parameter) in owners:
                    setattr(module, name, nn.Parameter(parameter.detach().clone()))
                owners.add(id(parameter))

    def forward(self, text: dict[str, Tensor], words: Tensor, labels: Tensor) -> dict[str, Tensor]:
        output = self.language_model(**text, labels=words, output_hidden_states=True)
        relevance = nn.functional.cross_entropy(self.head(output.hidden_states[-1][:, 0]).float(), labels)
        # A short batch may happen to have no masked word.
        if not (words >= 0).any():
            return {"loss": relevance}
        return {"loss": relevance + output.loss}
