"""What a task needs, what a kind of model gives, and the one rule that compares them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum


class Ability(StrEnum):
    RESPONSE_SCORE = "response_score"
    RESPONSE_TOKENS = "response_tokens"
    SENTENCE_TOKENS = "sentence_tokens"
    TOKEN_STATES = "token_states"
    NEXT_TOKENS = "next_tokens"
    ANSWERS = "answers"


_IN_WORDS = {
    Ability.RESPONSE_SCORE: "a score for a response in context",
    Ability.RESPONSE_TOKENS: "token surprisals",
    Ability.SENTENCE_TOKENS: "a sentence's tokens",
    Ability.TOKEN_STATES: "token states",
    Ability.NEXT_TOKENS: "predictions from left to right",
    Ability.ANSWERS: "answers to a prompt",
}


@dataclass(frozen=True)
class ModelKind:
    name: str
    gives: frozenset[Ability]
    is_masked: bool = False
    """True if it follows a task's `masked` way of scoring. Every other kind follows the `causal` one."""
    why_lacking: str = ""

    def without(self, lacks: Iterable[str], why: str = "") -> "ModelKind":
        """A model of this kind whose adapter does not give the abilities that are named in `lacks`."""
        return replace(self, gives=self.gives.difference(lacks), why_lacking=why)


_EVERYTHING = frozenset(Ability)
_ONE_SCORE = frozenset({Ability.RESPONSE_SCORE})

CAUSAL = ModelKind("causal", _EVERYTHING)
MODEL_KINDS = {
    kind.name: kind
    for kind in (
        CAUSAL,
        ModelKind("masked", _EVERYTHING - {Ability.NEXT_TOKENS, Ability.ANSWERS}, is_masked=True),
        ModelKind("seq2seq", _ONE_SCORE | {Ability.RESPONSE_TOKENS, Ability.ANSWERS}),
        ModelKind("cross_encoder", _ONE_SCORE),
        ModelKind("bi_encoder", _ONE_SCORE),
        ModelKind("next_sentence", _ONE_SCORE),
        ModelKind("embedding", _ONE_SCORE),
        ModelKind("pair", _ONE_SCORE),
    )
}


def why_not_applicable(needs: Iterable[Ability], model: ModelKind) -> str | None:
    """None if the model gives all that a task or a metric `needs`. Running and verifying both ask this."""
    for ability in needs:
        if ability in model.gives:
            continue
        if model.why_lacking and ability is not Ability.TOKEN_STATES:
            return f"it needs {_IN_WORDS[ability]}, and {model.why_lacking}"
        if ability in MODEL_KINDS[model.name].gives:
            return f"it needs {_IN_WORDS[ability]}, which this model's adapter does not give"
        return f"it needs {_IN_WORDS[ability]}, which a model of the kind {model.name} does not give"
    return None
