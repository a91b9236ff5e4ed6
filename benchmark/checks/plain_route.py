"""A second copy of a checkpoint, loaded and scored in the plainest way. It shares no code with the adapters."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils.hub import cached_file

from rejoinder.model_adapters import Checkpoint, Options, Request

_PLACEHOLDER = "PLACEHOLDER"
_TEMPLATE_DATE = date(2025, 1, 1)
_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


def plain_model(checkpoint: Checkpoint, kind: str, options: Options) -> Any:
    if checkpoint.base:
        from peft import PeftModel, load_peft_weights

        base = plain_model(checkpoint.base, kind, options)
        table = next(name for name, module in base.named_modules() if module is base.get_input_embeddings())
        for name, weight in load_peft_weights(checkpoint.id, device="cpu", revision=checkpoint.commit).items():
            if f"{table}." in name and name.endswith(".weight"):
                base.resize_token_embeddings(len(weight), mean_resizing=False)
        return PeftModel.from_pretrained(base, checkpoint.id, revision=checkpoint.commit).eval()
    source: dict[str, Any] = {"revision": checkpoint.commit, "trust_remote_code": options.trust_remote_code}
    config = transformers.AutoConfig.from_pretrained(checkpoint.id, **source)
    auto_class: Any = transformers.AutoModelForCausalLM
    if kind == "masked":
        auto_class = transformers.AutoModelForMaskedLM
    elif type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        auto_class = transformers.AutoModelForImageTextToText
    model = auto_class.from_pretrained(checkpoint.id, dtype=torch.float32, **source)
    for module in model.modules():
        if hasattr(module, "support_avx512bf16_for_cpu"):  # A 4-bit layer, which would compute in half precision.
            module.compute_dtype, module.support_avx512bf16_for_cpu = torch.float32, False
    return model


def plain_tokenizer(checkpoint: Checkpoint, options: Options) -> Any:
    """The checkpoint's tokenizer.json, with the special tokens and the chat template of its config."""
    if checkpoint.base and not _file(checkpoint, "tokenizer_config.json"):
        return plain_tokenizer(checkpoint.base, options)
    usual: Any = transformers.AutoTokenizer.from_pretrained(
        checkpoint.id, revision=checkpoint.commit, trust_remote_code=options.trust_remote_code
    )
    saved = _file(checkpoint, "tokenizer.json")
    if not saved or usual.init_kwargs.get("fix_mistral_regex"):
        return usual
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(saved),
        chat_template=usual.chat_template,
        added_tokens_decoder=usual.added_tokens_decoder,
        **usual.special_tokens_map,
    )
    tokenizer.backend_tokenizer.no_padding()
    return tokenizer


def _file(checkpoint: Checkpoint, name: str) -> Path | None:
    try:
        path = cached_file(checkpoint.id, name, revision=checkpoint.commit)
    except OSError:
        return None
    return Path(path) if path else None


class PlainRoute:
    """One text at a time, with no padding, packing or shortcut."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer

    def causal(self, request: Request, start_text: str) -> list[float]:
        text, low, high = _in_context(request)
        start = self.tokenizer(start_text, add_special_tokens=False).input_ids
        return self._left_to_right(start, text, low, high)

    def chat(self, request: Request) -> list[float]:
        turns = list(request.context or ())
        if len(turns) % 2 == 0:
            turns.insert(0, "")
        low = self._rendered([*turns, _PLACEHOLDER]).rindex(_PLACEHOLDER)
        high = low + len(request.text)
        return self._left_to_right([], self._rendered([*turns, request.text])[:high], low, high)

    def masked(self, request: Request, *, within_word: bool) -> list[float]:
        """A slot's later pieces are masked too, and `within_word` a word's."""
        text, low, high = _in_context(request)
        encoding, scored = self._located(text, low, high, add_special_tokens=True)
        ids, words = encoding.input_ids, encoding.word_ids()
        logprobs = []
        for index, position in enumerate(scored):
            if request.span:
                hidden = scored[index:]
            elif within_word:
                hidden = [later for later in scored[index:] if words[later] == words[position]]
            else:
                hidden = [position]
            masked = [self.tokenizer.mask_token_id if at in hidden else token for at, token in enumerate(ids)]
            logprobs.append(float(self._predictions(masked)[position, ids[position]]))
        return logprobs

    def _rendered(self, turns: list[str]) -> str:
        messages = [{"role": ("user", "assistant")[index % 2], "content": turn} for index, turn in enumerate(turns)]
        template = _CLOCK.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[2])), self.tokenizer.get_chat_template())
        return str(self.tokenizer.apply_chat_template(messages, chat_template=template, tokenize=False))

    def _left_to_right(self, start: list[int], text: str, low: int, high: int) -> list[float]:
        encoding, scored = self._located(text, low, high, add_special_tokens=False)
        ids = start + encoding.input_ids
        predictions = self._predictions(ids)
        positions = [len(start) + position for position in scored]
        return [float(predictions[position - 1, ids[position]]) for position in positions if position > 0]

    def _located(self, text: str, low: int, high: int, *, add_special_tokens: bool) -> tuple[Any, list[int]]:
        """The encoding, and the positions of the tokens from `low` to `high`. Spaces go with what follows."""
        encoding = self.tokenizer(text, add_special_tokens=add_special_tokens, return_offsets_mapping=True)
        low = len(text[:low].rstrip(" "))
        scored = [at for at, (start, end) in enumerate(encoding.offset_mapping) if end > low and start < high]
        return encoding, scored

    def _predictions(self, ids: list[int]) -> Any:
        with torch.no_grad():
            return self.model(input_ids=torch.tensor([ids], device=self.model.device)).logits[0].float().log_softmax(-1)


def _in_context(request: Request) -> tuple[str, int, int]:
    """The whole text, with each earlier turn on a line, and where its scored part begins and ends."""
    earlier = "".join(f"{turn}\n" for turn in request.context or ())
    low, high = request.span or (0, len(request.text))
    return earlier + request.text, len(earlier) + low, len(earlier) + high
