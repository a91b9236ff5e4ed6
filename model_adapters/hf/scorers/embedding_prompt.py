"""An embedding model's input, after the prompt that its checkpoint puts before every text."""

from typing import Any

from ...interface import RequestError
from ...requests import Request
from ..text.encoding import literal_backend
from ..text.pair_inputs import Input


class PromptedEncoder:
    """Prompt and text are tokenized as one string, since a token can span the join."""

    def __init__(self, tokenizer: Any, limit: int, prompt: str) -> None:
        self._prompt, self._limit = prompt, limit
        self._backend = literal_backend(tokenizer)
        added = self._backend.get_added_tokens_decoder().values()
        self._specials = [token.content for token in added if token.special]
        self._prompt_has_specials = any(special in prompt for special in self._specials)
        self._backend.encode_special_tokens = not self._prompt_has_specials
        alone = self._backend.encode(prompt).ids
        is_closed = bool(alone) and alone[-1] in tokenizer.all_special_ids
        self.prompt_tokens = len(alone) - int(is_closed)
        """How many of a row's first tokens sentence-transformers takes for the prompt."""

    def inputs(self, request: Request) -> tuple[Input, Input]:
        context = self._cut_to_fit(request, " ".join(request.context or ()), keeps_beginning=False)
        return context, self._cut_to_fit(request, request.text, keeps_beginning=True)

    def _cut_to_fit(self, request: Request, text: str, *, keeps_beginning: bool) -> Input:
        if self._prompt_has_specials and any(special in text for special in self._specials):
            raise RequestError(
                request, "the text holds a special token, which this model's prompt keeps from being text"
            )
        encoding = self._backend.encode(self._prompt + text)
        excess = max(0, len(encoding.ids) - self._limit)
        of_text = [position for position, (_, end) in enumerate(encoding.offsets) if end > len(self._prompt)]
        if excess and excess >= len(of_text):
            raise RequestError(request, f"the model's prompt fills all {self._limit} tokens that it reads")
        cut = set(of_text[len(of_text) - excess :] if keeps_beginning else of_text[:excess])
        kept = [position for position in range(len(encoding.ids)) if position not in cut]
        ids, segments = encoding.ids, encoding.type_ids
        return Input(tuple(ids[position] for position in kept), tuple(segments[position] for position in kept), excess)
