"""The user's choices about a model. Each field is a keyword in Python, and a flag of every command that loads one."""

from dataclasses import dataclass, field, fields
from typing import TypeVar

from .interface import ModelError
from .requests import is_mistaken_start

T = TypeVar("T")

DTYPES = ("float32", "bfloat16", "float16")
TOKEN_KINDS = ("causal", "masked", "seq2seq")
KINDS = (*TOKEN_KINDS, "cross_encoder", "next_sentence", "embedding")
PLL_VARIANTS = ("original", "within_word_l2r")
SERVER_OPTIONS = ("base_url", "concurrency", "timeout", "retries", "samples", "extra_body")


def _option(default: T, help: str, metavar: str | None = None) -> T:
    return field(default=default, metadata={"help": help, "metavar": metavar})


@dataclass(frozen=True, kw_only=True)
class Options:
    device: str = _option("auto", "cpu, cuda, cuda:1, mps, or auto for the best there is.")
    dtype: str = _option("float32", "float32, bfloat16 or float16. Half precision can flip close decisions.")
    kind: str | None = _option(None, "Score the model as this kind, whatever its checkpoint says (docs/models.md).")
    tokenizer: str | None = _option(None, "A folder or Hub id, for a checkpoint saved without a tokenizer.", "NAME")
    pll: str | None = _option(
        None, "Masked models' pseudo-log-likelihood: original, as tasks have, or within_word_l2r, as words have."
    )
    chat: bool | None = _option(
        None, "Put dialogues and prompts through the model's chat template, or neither. By default, only prompts."
    )
    system: str | None = _option(None, "The system prompt, with --chat.")
    start_token: str | None = _option(
        None, "What a causal model reads before each text (docs/scoring.md).", "auto|none|if_needed|TEXT"
    )
    device_map: str | None = _option(None, "Spread the model over GPUs: auto, balanced or sequential.")
    trust_remote_code: bool = _option(False, "Let the checkpoint run its own Python code.")
    base_url: str | None = _option(None, "Where openai:NAME is served. The key is read from OPENAI_API_KEY.", "URL")
    concurrency: int = _option(8, "Requests to the server at once.")
    timeout: float = _option(120.0, "Seconds to wait for one reply of the server.")
    retries: int = _option(6, "How often a request that fails is made again.")
    samples: int = _option(10, "Answers to draw for a prompt, if a server has no probabilities.")
    extra_body: str | None = _option(None, "More fields for each request to the server (docs/served.md).", "JSON")

    def __post_init__(self) -> None:
        if self.device_map and self.device != "auto":
            raise ModelError("Give a device or a device map, not both.")
        for name, allowed in (("dtype", DTYPES), ("kind", KINDS), ("pll", PLL_VARIANTS)):
            if name in self.changed() and getattr(self, name) not in allowed:
                raise ModelError(f"Unknown {name} '{getattr(self, name)}'. Choose from: {', '.join(allowed)}.")
        _check_start_token(self.start_token)
        if self.system is not None and not self.chat:
            raise ModelError("A system prompt is part of a chat. Add --chat, or leave out --system.")
        self._check_serving()

    def _check_serving(self) -> None:
        for name in ("concurrency", "timeout", "samples"):
            if not getattr(self, name) > 0:
                raise ModelError(f"--{name} must be above 0.")
        if self.retries < 0:
            raise ModelError("--retries cannot be negative.")
        for name in self.changed():
            if name in SERVER_OPTIONS and self.base_url is None:
                raise ModelError(f"--{name} is for a served model. Add --base-url, or leave it out.")

    def changed(self) -> list[str]:
        """The names of the options that are not at their defaults."""
        return [option.name for option in fields(self) if getattr(self, option.name) != option.default]


def _check_start_token(choice: object) -> None:
    if choice is not None and (not isinstance(choice, str) or not choice or is_mistaken_start(choice)):
        raise ModelError(f"The start token is auto, none or the text to put in front, not {choice!r}.")
