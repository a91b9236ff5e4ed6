"""BERT-FP and its ablations: an encoder and a head, trained to tell true responses from others."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from rejoinder.model_adapters import Checkpoint
from rejoinder.model_adapters.hf.failures import reading
from rejoinder.model_adapters.hf.loading.device import find_device
from rejoinder.model_adapters.hf.scorers.trained import (
    END_OF_TURN,
    PairFormat,
    PairModel,
    PairSettings,
    TrainedPairScorer,
)
from rejoinder.tasks import TaskError, atomic

from .corpus import Corpus
from .examples import examples_of
from .fitting import fit, without_dropout
from .frozen import fit_head
from .objective import Objective
from .post_training import PostTraining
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
        post_trained = _post_trained(recipe, base, tokenizer, layout, corpus, work, device)
        encoder.load_state_dict(post_trained["encoder"], strict=False)
        outcome["post_training"] = post_trained["outcome"]
        # The head's first weights are drawn next, and must not depend on whether training was resumed.
        torch.set_rng_state(post_trained["random_state"])
    model = PairModel(encoder.requires_grad_(not recipe.frozen), settings)
    examples = examples_of(recipe, corpus, layout)
    if recipe.frozen:
        if not recipe.dropout:
            without_dropout(model)
        scorer = TrainedPairScorer(model.to(find_device(device)), tokenizer)
        outcome |= fit_head(model, scorer, recipe, examples, vectors or work / "vectors")
    else:
        objective = Objective(model)
        outcome |= fit(
            objective,
            recipe,
            examples,
            objective.collate,
            work / "pairs",
            device=device,
            head_learning_rate=recipe.head_learning_rate,
            keep_order=recipe.trains_in_fours,
        )
    return model, tokenizer, outcome


def _post_trained(
    recipe: BertFP, base: Checkpoint, tokenizer: Any, layout: PairFormat, corpus: Corpus, work: Path, device: str
) -> Any:
    """What post-training left. It is kept in a file, since the Trainer would go on with training that has ended."""
    file = work / "post-trained.pt"
    if not file.exists():
        post = PostTraining(_load(AutoModelForMaskedLM, base, tokenizer), tokenizer)
        short = recipe.model_copy(update={"steps": recipe.post_training_steps})
        examples = examples_of(short, corpus, layout, same_conversation=True)
        outcome = fit(post, short, examples, post.collate, work / "post-training", device=device)
        weights = post.language_model.base_model.state_dict()
        with atomic(file) as draft:
            torch.save({"encoder": weights, "outcome": outcome, "random_state": torch.get_rng_state()}, draft)
    return torch.load(file, map_location="cpu", weights_only=True)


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
