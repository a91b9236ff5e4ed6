"""The parts of a server's reply that are read. The official client checks none of them."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

# A certain token's log-probability can round to just above zero.
Logprob = Annotated[float, Field(le=1e-3), AfterValidator(lambda value: min(value, 0.0))]

NOT_COMPUTED = -9999.0
"""What servers send in place of minus infinity, or for a token that they did not look at."""


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Usage(_Part):
    prompt_tokens: int
    completion_tokens: int


class Reply(_Part):
    model: str = ""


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
    usage: Usage


class ListedToken(_Part):
    token: str
    logprob: Logprob


class _Position(_Part):
    token: str
    top_logprobs: list[ListedToken]


class _Positions(_Part):
    content: list[_Position] | None = None


class Message(_Part):
    role: str
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class ChatChoice(_Part):
    message: Message
    logprobs: _Positions | None = None
    finish_reason: str | None = None

    @model_validator(mode="after")
    def _not_broken_off(self) -> Self:
        if self.finish_reason in ("abort", "error", "insufficient_system_resource"):
            raise ValueError("the server broke the reply off")
        return self


class Chat(Reply):
    choices: Annotated[list[ChatChoice], Field(min_length=1)]
