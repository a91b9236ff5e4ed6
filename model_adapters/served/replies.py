"""The parts of a server's reply that are read. The official client checks none of them."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

NOT_COMPUTED = -9999.0
"""What servers send in place of minus infinity, or for a token that they did not look at."""

# A certain token's log-probability can round to just above zero. NaN fails the bound.
Logprob = Annotated[float, Field(le=1e-3), AfterValidator(lambda value: min(value, 0.0))]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


class _CompletionDetails(_Part):
    reasoning_tokens: int = 0


class Usage(_Part):
    prompt_tokens: int = 0
    """0 if the server does not say."""
    completion_tokens: int = 1
    completion_tokens_details: _CompletionDetails = _CompletionDetails()


class Reply(_Part):
    model: str = ""
    usage: Usage = Usage()


class TokenList(_Part):
    tokens: list[str]
    token_logprobs: list[Logprob | None]

    @model_validator(mode="after")
    def _one_for_each(self) -> Self:
        if len(self.tokens) != len(self.token_logprobs):
            raise ValueError("there is not one log-probability for each token")
        return self


class _CompletionChoice(_Part):
    logprobs: TokenList


class Completion(Reply):
    choices: Annotated[list[_CompletionChoice], Field(min_length=1, max_length=1)]


class ListedToken(_Part):
    token: str
    logprob: Logprob = NOT_COMPUTED


class Position(_Part):
    token: str
    top_logprobs: list[ListedToken] = []


class _Positions(_Part):
    content: list[Position] = []


class _ContentPart(_Part):
    type: str
    text: str = ""


class Message(_Part):
    content: str | list[_ContentPart] = ""
    reasoning: str = ""
    reasoning_content: str = ""

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return "".join(part.text for part in self.content if part.type == "text")

    @property
    def has_reasoning_apart(self) -> bool:
        parts = [] if isinstance(self.content, str) else self.content
        is_a_part = any(part.type in ("thinking", "reasoning") for part in parts)
        return is_a_part or bool(self.reasoning or self.reasoning_content)


class ChatChoice(_Part):
    message: Message
    logprobs: _Positions = _Positions()
    finish_reason: str = ""

    @model_validator(mode="after")
    def _not_broken_off(self) -> Self:
        if self.finish_reason in ("abort", "error", "insufficient_system_resource"):
            raise ValueError("the server broke the reply off")
        return self


class Chat(Reply):
    choices: Annotated[list[ChatChoice], Field(min_length=1)]
