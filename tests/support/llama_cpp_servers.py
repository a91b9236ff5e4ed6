"""SmolLM2 in llama.cpp's format, behind each of its two servers on the loopback address."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

import gguf
import requests
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path):
    """In float32, so that only the arithmetic differs from a local run's."""
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=torch.float32),
        AutoTokenizer.from_pretrained(SMOLLM),
    )
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(float(config.rope_parameters["rope_theta"]))
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    ids = range(len(tokenizer))
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    special = tokenizer.added_tokens_decoder
    writer.add_token_types([gguf.TokenType.CONTROL if index in special else gguf.TokenType.NORMAL for index in ids])
    writer.add_token_merges(
        [" ".join(pair) for pair in json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]]
    )
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        values = weight.detach()
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring dimensions of a head, and transformers its two halves.
            values = values.view(-1, 2, config.head_dim // 2, config.hidden_size).transpose(1, 2).reshape(weight.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), values.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port):
    """Yields the process and its address."""
    process = subprocess.Popen(
        [*map(str, command), "--host", "127.0.0.1", "--port", str(port)], stderr=subprocess.DEVNULL
    )
    address = f"http://127.0.0.1:{port}/v1"
    try:
        while not _is_ready(address):
            assert process.poll() is None, "the server did not start"
            time.sleep(0.2)
        yield process, address
    finally:
        process.kill()
        process.wait()


def _is_ready(address):
    try:
        return requests.post(f"{address}/completions", json={"prompt": "a", "max_tokens": 1}, timeout=60).ok
    except requests.ConnectionError:
        return False
