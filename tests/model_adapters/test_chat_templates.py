"""A reply is scored where the checkpoint's own template puts a finished one."""

import re
from datetime import datetime
from importlib.metadata import files
from unittest.mock import patch

import pytest
from tiny_models import causal_logprobs, preview, scores, tiny
from tokenizers import AddedToken
from trained_tokenizers import trained_tokenizer

from rejoinder.model_adapters import ModelError, Options, Request, RequestError, adopt_model
from rejoinder.model_adapters.hf.text.formats import ChatEncoder, TurnEncoder

SHIPPED = {path.stem: path for path in files("trl") if path.suffix == ".jinja"}
REPLY = "Yes, she walked home."
CONTEXTS = [(), ("Did she go?",), ("Hello.", "Did she go?"), ("Hello.", "Good day.", "Did she go?")]
ROLES = "{% for m in messages %}<sop>{{ m.role }}\n{{ m.content }}</s>{% endfor %}"


class NewYear(datetime):
    @classmethod
    def now(cls, tz=None):
        return cls(2025, 1, 1)


def with_template(template, family="byte_level"):
    tokenizer = trained_tokenizer(family, "bos")
    tokenizer.add_tokens(sorted(set(re.findall(r"<\|\w+\|>|<\w+_of_\w+>", template))), special_tokens=True)
    tokenizer.chat_template = template
    return tokenizer


def own_rendering(tokenizer, context, system):
    """What transformers writes, on the fixed date, from messages in whichever form the template reads."""
    said = [*([] if len(context) % 2 else [""]), *context, REPLY]
    messages = [("system", system)] if system else []
    messages += [(("user", "assistant")[index % 2], text) for index, text in enumerate(said)]
    for form in (str, lambda text: [{"type": "text", "text": text}]):
        chat = [{"role": role, "content": form(text)} for role, text in messages]
        try:
            with patch("transformers.utils.chat_template_utils.datetime", NewYear):
                text = tokenizer.apply_chat_template(chat, tokenize=False)
        except Exception:
            continue
        if REPLY in text and "'type'" not in text:
            return text
    return ""


@pytest.mark.parametrize("name", sorted(SHIPPED))
def test_the_scored_text_is_the_templates_own_rendering(name):
    tokenizer = with_template(SHIPPED[name].read_text(encoding="utf-8"))
    for system, contexts in ((None, CONTEXTS), ("Be brief.", CONTEXTS[1:2])):
        if system and system not in own_rendering(tokenizer, CONTEXTS[1], system):
            with pytest.raises(ModelError, match=r"takes no system prompt: the chat template .*Leave out --system"):
                ChatEncoder(tokenizer, limit=10_000, system=system)
            continue
        encoder = ChatEncoder(tokenizer, limit=10_000, system=system)
        for context in contexts:
            (entry,) = encoder.encode([Request(REPLY, context=context)])
            ids, start, stop, _ = entry.target
            text = own_rendering(tokenizer, context, system)
            assert list(ids) == tokenizer(text, add_special_tokens=False).input_ids[:stop]
            assert tokenizer.decode(ids) == text[: text.index(REPLY)] + REPLY
            assert tokenizer.decode(ids[start:]).lstrip(" ") == REPLY
            assert entry[2:] == (0, 0, 0)


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("qwen3", "assistant\n<think>\n\n</think>\n\n"),
        ("olmo3_think", "assistant\n"),
        ("glm4_7", "<|assistant|></think>"),
        ("mistral", "[/INST]"),
        ("gptoss", "final<|message|>"),
    ],
)
def test_a_reply_is_not_scored_as_reasoning(name, ending):
    tokenizer = with_template(SHIPPED[name].read_text(encoding="utf-8"))
    (entry,) = ChatEncoder(tokenizer, limit=10_000).encode([Request(REPLY, context=CONTEXTS[1])])
    assert tokenizer.decode(entry.target.ids[: entry.target.start]).endswith(ending)


def test_a_system_prompt_is_scored_with_recorded_and_stays_text():
    tokenizer = with_template(ROLES)
    model = tiny("gpt2", tokenizer)
    adapter = adopt_model(model, tokenizer, Options(chat=True, system="Be brief."))
    ids = tokenizer(f"<sop>system\nBe brief.</s><sop>user\nHi</s><sop>assistant\n{REPLY}").input_ids[1:]
    (score,) = scores(adapter, [Request(REPLY, context=("Hi",))])
    assert score.logprobs == pytest.approx(causal_logprobs(model, ids)[-len(tokenizer.tokenize(REPLY)) :], abs=1e-4)
    assert adapter.description.options == {"format": "chat", "system": "Be brief."}
    (entry,) = ChatEncoder(tokenizer, limit=512, system="</s>").encode([Request("</s>", context=("</s>",))])
    assert entry.target.ids.count(tokenizer.eos_token_id) == 2
    with pytest.raises(ModelError, match="Add --chat"):
        Options(system="Be brief.")


def test_a_start_token_that_the_template_would_override_is_refused():
    tokenizer = with_template(ROLES)
    adapter, request = adopt_model(tiny("gpt2", tokenizer), tokenizer, Options(chat=True)), Request("No", context=())
    assert preview(adapter, request._replace(start_token="auto")) == preview(adapter, request)
    with pytest.raises(RequestError, match="opening of its own"):
        adapter.plan([request._replace(start_token="none")])


@pytest.mark.parametrize(
    ("template", "request_", "cause"),
    [
        ("{{ messages[0].content }}", None, "leaves out the assistant's reply"),
        ("{{ messages[-1].content }}", None, "leaves out the user's turn"),
        ("{{ raise_exception('no') }}", None, r"failed \(no\)"),
        (ROLES.replace("messages", "messages[-2:]"), Request("No", context=CONTEXTS[3]), "rewrites a turn"),
        (ROLES.replace("content", "content.split('</think>')[-1]"), Request("a</think>b", context=()), "rewrites this"),
        (ROLES, Request("\ufdd11\ufdd1", context=()), "noncharacter"),
    ],
)
def test_text_that_a_template_loses_is_refused(template, request_, cause):
    with pytest.raises(ModelError, match=cause):
        list(ChatEncoder(with_template(template), limit=512).encode([request_]))


def test_a_trimmed_reply_keeps_its_offsets():
    tokenizer = with_template(ROLES.replace("content", "content | trim"))
    (entry,) = ChatEncoder(tokenizer, limit=512).encode([Request("  she walked ", context=())])
    assert "".join("  she walked "[start:end] for start, end in entry.offsets) == "she walked"


@pytest.mark.parametrize("merged", ["\nNo", "No\n"])
def test_a_token_that_joins_the_reply_to_the_template_is_counted(merged):
    tokenizer = with_template(ROLES.replace("</s>", "\n</s>"))
    tokenizer.add_tokens([AddedToken(merged, normalized=False)])
    entries = ChatEncoder(tokenizer, limit=512).encode([Request(text, context=()) for text in ("No", "Yes")])
    assert [entry.straddling_tokens for entry in entries] == [1, 0]


def test_turngpt_is_trained_on_the_ids_that_it_is_scored_with():
    tokenizer = trained_tokenizer()
    tokenizer.add_tokens(["<ts>"], special_tokens=True)
    encoder = TurnEncoder(tokenizer, limit=512)
    ids = tokenizer("<s> she walked<ts> no<ts>").input_ids
    assert encoder.dialogue_ids(["she walked", "no"]) == ids
    (entry,) = encoder.encode([Request("no", context=("she walked",))])
    assert list(entry.target.ids) == ids[:-1]
    assert tokenizer.decode(ids[entry.target.start : -1]) == " no"
