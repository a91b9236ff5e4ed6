"""Checkpoints with random weights, and a tokenizer to go with them. Making one needs no network."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from rejoinder.tasks import load_task

SIZES = {
    "1B": {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 16, "num_key_value_heads": 8},
    "7B": {"hidden_size": 4096, "intermediate_size": 14336, "num_hidden_layers": 32, "num_key_value_heads": 8},
}
_VOCABULARY = 32_000
_SPECIAL = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "mask_token": "<mask>"}
_CHAT = "{% for message in messages %}<s>{{ message.role }}\n{{ message.content }}</s>{% endfor %}"


@cache
def tokenizer(*, framed: bool) -> Any:
    """Trained on the bundled items, so that they have about as many tokens as with a real one."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=3000, special_tokens=list(_SPECIAL.values()), initial_alphabet=alphabet, show_progress=False
    )
    tasks = map(load_task, ("bundled_ellipsis", "bundled_response_selection"))
    backend.train_from_iterator((stimulus.text for task in tasks for stimulus in task.stimuli), trainer)
    saved = json.loads(backend.to_str())
    saved["model"]["vocab"] |= {f"unused{index}": index for index in range(backend.get_vocab_size(), _VOCABULARY)}
    backend = Tokenizer.from_str(json.dumps(saved))
    if framed:
        frame = [("<s>", 1), ("</s>", 2)]
        backend.post_processor = processors.TemplateProcessing("<s> $A </s>", "<s> $A </s> $B:1 </s>:1", frame)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, chat_template=_CHAT, sep_token="</s>", **_SPECIAL
    )


def config_of(model_type: str, **settings: Any) -> Any:
    special = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    return transformers.AutoConfig.for_model(model_type, **special | {"vocab_size": _VOCABULARY} | settings)


def save_llama(folder: Path, sizes: dict[str, int]) -> int:
    """In bfloat16, a layer at a time, so that it never has to fit in memory. Returns the number of parameters."""
    config = config_of("llama", **sizes)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config)
    shards: dict[str, dict[str, torch.Size]] = {}
    for name, weight in model.state_dict().items():
        layer = name.split(".")[2] if ".layers." in name else "ends"
        shards.setdefault(f"model-{layer}.safetensors", {})[name] = weight.shape
    torch.manual_seed(0)
    # Drawing every number anew would take minutes on a CPU, so each matrix is a stretch of one pool.
    pool = (0.02 * torch.randn(2 * max(weight.numel() for weight in model.parameters()))).bfloat16()
    for file, shapes in shards.items():
        weights = {}
        for name, shape in shapes.items():
            first = int(torch.randint(len(pool) // 2, ()))
            drawn = pool[first : first + shape.numel()].view(shape).clone()
            weights[name] = drawn if len(shape) > 1 else drawn + 1
        save_file(weights, folder / file, {"format": "pt"})
    index = {"metadata": {}, "weight_map": {name: file for file, shapes in shards.items() for name in shapes}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    config.save_pretrained(folder)
    tokenizer(framed=False).save_pretrained(folder)
    return sum(weight.numel() for weight in model.parameters())
