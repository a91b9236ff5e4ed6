"""A trained scorer's model card, made from its record alone."""

import io
import re
import shlex
from typing import Any

from ruamel.yaml import YAML

MODEL_CARD = "README.md"
_ON_THE_HUB = re.compile(r"(\S+)@([0-9a-f]{40})")
_WHAT = {
    "turngpt": "a TurnGPT: a GPT-2 with a token that ends each turn, and an embedding for each of two speakers",
    "cross": "a cross-encoder, which reads a context and a response together and scores how well they fit",
    "bi": "a bi-encoder, which reads a context and a response apart and scores how well they fit",
}


def model_card(record: dict[str, Any], weights_hash: str) -> str:
    """Whatever the user named stands in a code block, where it stays text."""
    settings = {key: value for key, value in record["recipe"].items() if value is not None}
    recipe = settings.pop("recipe")
    on_the_hub = _ON_THE_HUB.fullmatch(record["base"])
    about: dict[str, Any] = {"tags": ["rejoinder", "dialogue", recipe]}
    if on_the_hub:
        about["base_model"] = on_the_hub[1]
        settings["base"] = record["base"]
    command = ["rejoinder train " + shlex.quote(recipe) + " --out FOLDER"]
    command += [shlex.quote(f"--set={key}={_setting(value)}") for key, value in settings.items()]
    facts = {key: record[key] for key in ("base", "corpus", "conversations", "outcome", "libraries", "data_hashes")}
    return "\n\n".join(
        [
            f"---\n{_yaml(about)}---",
            "# A dialogue model trained with Rejoinder",
            f"This is {_WHAT[settings.get('encoding', recipe)]}. It follows Wallbridge, Bell & Lai (2023). "
            "Score it with Rejoinder, which knows the format that it was trained in:",
            _block("sh", "rejoinder run FOLDER --suite boards"),
            "## Checking a leaderboard entry",
            f"An entry that was run from this folder has the weights hash `{weights_hash}`. Download the folder whole, "
            "and score some of the entry's items again:",
            _block("sh", "rejoinder verify ENTRY --rescore 20 --model FOLDER"),
            "## Training",
            _block("yaml", _yaml(facts).rstrip()),
            "With those versions of the libraries, this command repeats it. "
            "The weights may differ slightly on other hardware.",
            _block("sh", " \\\n  ".join(command)),
            "## Limits",
            "The terms of the base model and of the corpus apply to these weights, so check both before you publish "
            "them. The leaderboard marks the model's figures on tasks from the corpus that it was trained on.\n",
        ]
    )


def _setting(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _yaml(content: dict[str, Any]) -> str:
    text = io.StringIO()
    writer = YAML()
    writer.width = 200
    writer.dump(content, text)
    return text.getvalue()


def _block(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
