"""What to train, and how. The defaults are the paper's settings, where it states them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rejoinder.tasks import Document, Section, TaskError, problem, read_document, suggest, validated

Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(gt=0, lt=1)]

SWITCHBOARD = "switchboard"
BERT = "google-bert/bert-base-uncased"
SBERT = "sentence-transformers/all-MiniLM-L6-v2"


class Recipe(Section):
    data: str = SWITCHBOARD
    spoken: bool = True
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    epochs: Count = 10
    steps: Count | None = None
    batch_size: Count = 16
    learning_rate: Rate = 1e-5
    precision: Literal["float32", "bfloat16"] = "float32"
    validate_every: Count = 1000
    validation_size: Count = 2000
    patience: Count = 5
    dropout: bool = True


class TurnGPT(Recipe):
    recipe: Literal["turngpt"]
    base: str = "openai-community/gpt2"
    learning_rate: Rate = 5e-5
    validate_every: Count = 200
    window_tokens: Annotated[int, Field(ge=8)] = 256


class PairRecipe(Recipe):
    context_turns: Count = 3
    context_tokens: Count = 256
    head_learning_rate: Rate | None = None
    head_epochs: Count = 50
    crossed_pairs: bool = False

    @model_validator(mode="after")
    def _whole_fours(self) -> Self:
        if self.crossed_pairs and self.batch_size % 4:
            raise problem("crossed pairs come in fours, so `batch_size` must be a multiple of four.", "batch_size")
        return self


class BertFP(PairRecipe):
    recipe: Literal["bert-fp"]
    base: str = BERT
    encoding: Literal["cross", "bi"] = "cross"
    turn_token: bool = True
    separator: bool = True
    head: Literal["linear", "mlp"] = "linear"
    pooling: Literal["cls", "mean"] = "cls"
    frozen: bool = False
    post_training_steps: Annotated[int, Field(ge=0)] = 0

    @property
    def is_unfrozen_cross_encoder(self) -> bool:
        return self.encoding == "cross" and not self.frozen

    @property
    def trains_in_fours(self) -> bool:
        return self.crossed_pairs and self.is_unfrozen_cross_encoder


class Ablation(PairRecipe):
    recipe: Literal["ablation"]
    encoders: Literal["both", "sbert", "bert"] = "both"
    sbert: str = SBERT
    bert: str = BERT
    cells: Literal["all", "frozen", "unfrozen"] = "all"
    next_turn: bool = False


RECIPES: dict[str, type[TurnGPT | BertFP | Ablation]] = {"turngpt": TurnGPT, "bert-fp": BertFP, "ablation": Ablation}


def read_recipe(name: str, settings: Sequence[str] = ()) -> TurnGPT | BertFP | Ablation:
    """`name` is a recipe or a YAML file; `settings` are `key=value`, and win over the file."""
    if name in RECIPES:
        document = Document(Path(name), {"recipe": name})
    elif Path(name).is_file():
        document = read_document(Path(name))
        data = document.content.get("data")
        if isinstance(data, str) and data != SWITCHBOARD:
            document.content["data"] = str(Path(name).parent / data)
    else:
        raise TaskError(f"There is no recipe or recipe file '{name}'. {suggest(name, RECIPES)}")
    for number, setting in enumerate(settings, 1):
        key, equals, value = setting.partition("=")
        if not equals:
            raise TaskError(f"Write a setting as key=value, not '{setting}'.")
        key = key.strip()
        document.content[key] = value.strip()
        document.places[(key,)] = (Path("--set"), number)
    kind = str(document.content.get("recipe"))
    if kind not in RECIPES:
        raise document.error(("recipe",), f"`recipe` must say what to train. {suggest(kind, RECIPES)}")
    try:
        return validated(RECIPES[kind], document)
    except TaskError as error:
        raise TaskError(re.sub(r"^--set, line \d+", "In --set", str(error))) from None
