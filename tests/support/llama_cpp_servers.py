"""SmolLM2 in llama.cpp's format, behind each of its two servers and behind Ollama, on the loopback address."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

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
    with _running([*command, "--host", "127.0.0.1", "--port", port], port) as (process, address):
        yield process, address


@contextmanager
def serving_by_ollama(program, weights, home, context):
    """Yields the address at which it has the weights as `smollm`, with defaults that reshape the distribution."""
    port = free_port()
    environment = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    settings = {"num_thread": 1, "num_ctx": context, "top_p": 0.8, "top_k": 20}
    home.mkdir()
    (home / "Modelfile").write_text(f"FROM {weights}\n" + "".join(f"PARAMETER {k} {v}\n" for k, v in settings.items()))
    with _running([program, "serve"], port, environment) as (_, address):
        subprocess.run([program, "create", "smollm"], cwd=home, env=environment, check=True, capture_output=True)
        yield address
    shutil.rmtree(home)


@contextmanager
def _running(command, port, environment=None):
    # In a group of its own, since Ollama starts a second process for the model.
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), env=environment, start_new_session=True, **quiet)
    address = f"http://127.0.0.1:{port}/v1"
    try:
        while not _is_ready(address):
            assert process.poll() is None, "the server did not start"
            time.sleep(0.2)
        yield process, address
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_ready(address):
    try:
        reply = requests.post(f"{address}/completions", json={"prompt": "a", "max_tokens": 1}, timeout=60)
    except requests.ConnectionError:
        return False
    return reply.status_code != 503
