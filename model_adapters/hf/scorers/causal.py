"""Left-to-right scoring, with shared prefixes packed into one row where that is known to be safe."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from ...answer_forms import plan_with_forms
from ...interface import Description, Plan
from ...requests import Request
from ..engine.architectures import attention_window, length_limit, packs, stable_rotary_length
from ..engine.batching import padded_inputs, right_padded, same_length, similar_length
from ..engine.lookahead import refuse_lookahead
from ..engine.network import describe
from ..engine.rows import InputRow, packed_rows, padded_rows, widest_row
from ..text.answers import encode_answers
from ..text.encoding import Encoded, Encoder, Target
from ..text.formats import ChatEncoder, TurnEncoder, speaker_ids
from ..text.start_tokens import start_candidates, tokenizer_prefix
from .language_model import LanguageModel
from .measured_start import measured_start
from .texts import WholeTexts


class CausalLM(LanguageModel):
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        dialogue_format: str | None = None,
        fast: bool = True,
        system: str | None = None,
        start_token: str | None = None,
        plain_prompts: bool = False,
    ) -> None:
        """`plain_prompts` keeps prompts out of a chat template that the tokenizer has."""
        has_unused_template = bool(tokenizer.chat_template) and dialogue_format is None
        self._prompts = ("plain" if plain_prompts else "chat") if has_unused_template else None
        self.limit, self._format, self._system = length_limit(model, tokenizer), dialogue_format, system
        super().__init__(model, tokenizer, self._new_encoder(tokenizer))
        self._stable_length = stable_rotary_length(model.config)
        self.packed = False
        refuse_lookahead(model)
        # We train TurnGPT ourselves, so there is nothing to find out about it.
        if dialogue_format != "turngpt" and not tokenizer_prefix(self.encoder.backend):
            self._measure_start()
        if fast:
            plain = self._probe()
            self._try_shortcuts(plain)
            self.packed = packs(model.config)
            self.packed = self.packed and self._reproduces(plain)
        self.encoder.choose_start(start_token)

    def _new_encoder(self, tokenizer: Any) -> Encoder:
        if self._format == "chat":
            return ChatEncoder(tokenizer, limit=self.limit, system=self._system)
        if self._format == "turngpt":
            return TurnEncoder(tokenizer, limit=self.limit)
        return Encoder(tokenizer, causal=True, limit=self.limit)

    def _measure_start(self) -> None:
        def logprobs(targets: Sequence[Target]) -> dict[Target, list[float]]:
            batches = self._batches(padded_rows(targets))
            return {target: [each[0] for each in own] for _, finished in batches for target, own in finished.items()}

        candidates = start_candidates(self.tokenizer, self.model.config.get_text_config())
        self.encoder.start = measured_start(self.encoder, candidates, self.network.vocabulary, logprobs)

    def plan(self, requests: Sequence[Request]) -> Plan:
        return plan_with_forms(requests, super().plan)

    def _reader(self, request: Request) -> WholeTexts:
        return WholeTexts(self._encode_answers) if request.is_answer else super()._reader(request)

    def _encode_answers(self, requests: Sequence[Request]) -> Iterator[Encoded]:
        description = self.description
        for is_chat, alike in groupby(requests, description.formats):
            yield from encode_answers(self._chat_encoder if is_chat else self.encoder, list(alike))

    @cached_property
    def _chat_encoder(self) -> Encoder:
        """Made when it is first needed, so that a template which cannot be used stops no other task."""
        return self.encoder if self._format == "chat" else ChatEncoder(self.tokenizer, limit=self.limit)

    @property
    def description(self) -> Description:
        settings = {"format": self._format, "start_token": self.encoder.users_start, "system": self._system}
        options = {name: value for name, value in settings.items() if value is not None}
        if self._prompts == "plain":
            options["prompts"] = "plain"
        start_tokens = {
            "auto": self.encoder.vocabulary.text(self.encoder.start.elsewhere),
            "sentence": self.encoder.vocabulary.text(self.encoder.start.sentence),
        }
        engine = "packed" if self.packed else "padded"
        description = describe(self.model, "causal", engine, **options)
        return replace(description, start_tokens=start_tokens, asks_as_chat=self._prompts == "chat")

    def _rows(self, targets: Sequence[Target], *, may_pack: bool) -> Iterable[InputRow]:
        if not (self.packed and may_pack):
            return padded_rows(targets)
        longest = min(attention_window(self.model.config), self._stable_length)
        widest = min(widest_row(self.model.config.get_text_config().hidden_size), self.limit)
        return [
            *padded_rows([target for target in targets if len(target.ids) > longest]),
            *packed_rows([target for target in targets if len(target.ids) <= longest], widest),
        ]

    def _share_a_batch(self, first: InputRow, other: InputRow) -> bool:
        if bool(first.depths) != bool(other.depths):
            return False
        if not first.depths and len(first.ids) > self._stable_length:
            return same_length(first, other)
        return similar_length(first, other)

    def _inputs(self, rows: Sequence[InputRow]) -> dict[str, Tensor]:
        inputs = padded_inputs([row.ids for row in rows])
        ancestors = None
        if rows[0].depths:
            inputs["position_ids"] = right_padded([row.depths for row in rows])
            ancestors = _ancestors(inputs["position_ids"])
            # Additive, because eager attention adds even a boolean mask.
            mask = torch.zeros(ancestors.shape, dtype=self.model.dtype)
            inputs["attention_mask"] = mask.masked_fill_(~ancestors, torch.finfo(mask.dtype).min)[:, None]
        if self._format == "turngpt":
            inputs["token_type_ids"] = speaker_ids(inputs["input_ids"], self.tokenizer, ancestors)
        return inputs


def _ancestors(depths: Tensor) -> Tensor:
    """For each row and token, the tokens that it may see: itself and its ancestors in the prefix tree."""
    index = torch.arange(depths.shape[1])
    # In depth-first order a token's descendants run up to the next token that is no deeper.
    closes = (depths[:, None, :] <= depths[:, :, None]) & (index > index[:, None])
    subtree_ends = torch.where(closes, index, len(index)).amin(-1)
    return (index <= index[:, None]) & (index[:, None] < subtree_ends[:, None, :])
