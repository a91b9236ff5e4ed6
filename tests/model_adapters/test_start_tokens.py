"""What a causal model reads before a text."""

import pytest
import torch
from tiny_models import GPT2, causal_logprobs, real, scores, tiny, tokenizer_of
from trained_tokenizers import trained_tokenizer
from transformers import AutoModelForMaskedLM, PreTrainedTokenizerFast

from rejoinder.model_adapters import ModelError, Options, Request, RequestError, adopt_model
from rejoinder.model_adapters.start_choice import SENTENCES

TEXT = "she walked home"
ALL_THREE = [Request(TEXT), Request(TEXT, (0, len(TEXT))), Request(TEXT, context=())]


def adapter_for(tokenizer, **options):
    return adopt_model(tiny("gpt2", tokenizer), tokenizer, Options(**options))


def after(adapter, names):
    """The text's log-probabilities after these tokens."""
    tokenizer = adapter.tokenizer
    ids = tokenizer.convert_tokens_to_ids(names) + tokenizer(TEXT, add_special_tokens=False).input_ids
    return pytest.approx(causal_logprobs(adapter.model, ids)[max(0, len(names) - 1) :], abs=1e-4)


@pytest.mark.parametrize(("frame", "prefix"), [("bos", ["<s>"]), ("two", ["<s>", "<sop>"]), ("both", ["<s>"])])
def test_a_tokenizers_whole_prefix_is_context_and_its_end_token_is_not_scored(frame, prefix):
    adapter = adapter_for(trained_tokenizer(frame=frame))
    assert [score.logprobs for score in scores(adapter, ALL_THREE)] == [after(adapter, prefix)] * 3
    assert adapter.description.start_tokens == {"auto": "".join(prefix), "sentence": "".join(prefix)}


@pytest.mark.parametrize(
    ("choice", "start"), [("auto", ["<s>"]), ("</s>", ["</s>"]), ("<sop></s>.", ["<sop>", "</s>", "."])]
)
def test_a_choice_holds_for_sentences_slots_and_responses(choice, start):
    unset = adapter_for(trained_tokenizer())
    by_request = [request._replace(start_token=choice) for request in ALL_THREE]
    found = [score.logprobs for score in scores(unset, by_request + ALL_THREE)]
    assert found == [after(unset, start)] * 3 + [after(unset, []), after(unset, ["<s>"]), after(unset, ["<s>"])]
    assert (unset.description.options, unset.description.start_tokens) == ({}, {"auto": "<s>", "sentence": ""})
    assert [unset.description.start_before(request) for request in ALL_THREE] == ["", "<s>", "<s>"]

    by_user = adapter_for(trained_tokenizer(), start_token=choice)
    overruled = [request._replace(start_token="none") for request in ALL_THREE]
    assert [score.logprobs for score in scores(by_user, overruled)] == [after(by_user, start)] * 3
    assert by_user.description.options == {"start_token": choice}
    assert by_user.description.start_before(overruled[0]) == "".join(start)


def test_without_a_start_token_a_first_token_is_never_left_out_of_a_span():
    adapter = adapter_for(trained_tokenizer(frame="bos"), start_token="none")
    sentence, slot = scores(adapter, [Request(TEXT), Request(TEXT, (11, 15))])
    assert sentence.logprobs == after(adapter, [])
    assert slot.logprobs == pytest.approx(sentence.logprobs[-len(slot.logprobs) :], abs=1e-4)
    cut_to_nothing = Request("猫" * 42 + "qq", context=("she walked",))
    for request in (*ALL_THREE[1:], Request("猫 walked", (0, 1)), cut_to_nothing):
        with pytest.raises(RequestError, match="without a start token nothing predicts it"):
            adapter.plan([request])
    (whole,) = scores(adapter, [ALL_THREE[1]._replace(wants_states=True)])
    assert whole.offsets[0][0] == 0 and len(whole.states) == len(adapter.tokenizer.tokenize(TEXT))


def test_a_tokenizer_with_nothing_to_put_in_front_still_scores_sentences():
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=trained_tokenizer().backend_tokenizer)
    adapter = adapter_for(tokenizer)
    assert adapter.description.start_tokens == {"auto": "", "sentence": ""}
    assert scores(adapter, ALL_THREE[:1])[0].logprobs == after(adapter, [])


@pytest.mark.parametrize(
    ("choice", "cause"),
    [("<bos>", "spell it out"), ("Q", "no tokens for"), ("", "auto, none or"), ("None", "auto, none")],
)
def test_a_mistaken_choice_is_refused(choice, cause):
    with pytest.raises(ModelError, match=cause):
        adapter_for(trained_tokenizer("metaspace"), start_token=choice)


def test_only_auto_is_accepted_where_there_is_no_choice():
    tokenizer = trained_tokenizer(frame="both")
    model = tiny("bert", tokenizer, AutoModelForMaskedLM)
    assert adopt_model(model, tokenizer, Options(start_token="auto")).description.start_tokens == {}
    with pytest.raises(ModelError, match="for causal models"):
        adopt_model(model, tokenizer, Options(start_token="none"))


@pytest.mark.parametrize("seed", range(5))
def test_an_untrained_model_keeps_the_labelled_token(seed):
    tokenizer = trained_tokenizer()
    adapter = adopt_model(tiny("llama", tokenizer, seed=seed), tokenizer, Options())
    assert adapter.description.start_tokens == {"auto": "<s>", "sentence": ""}


@pytest.mark.parametrize("start", ["<s>", "</s>", "<pad>"])
def test_a_model_that_is_lost_without_its_start_token_gets_it_before_sentences(start):
    tokenizer = trained_tokenizer()
    model = tiny("gpt2", tokenizer, initializer_range=0.02)
    first = tokenizer.convert_tokens_to_ids(start)
    ids = torch.tensor([[first, *own[:20]] for own in tokenizer(list(SENTENCES)).input_ids])
    # After any other start, it learns to expect nothing but more of that.
    others = torch.tensor([[token] * 21 for token in tokenizer.all_special_ids if token != first])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(40):
        batch = torch.cat([ids, others])
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    adapter = adopt_model(model, tokenizer, Options())
    assert adapter.description.start_tokens == {"auto": start, "sentence": start}
    assert [score.logprobs for score in scores(adapter, ALL_THREE)] == [after(adapter, [start])] * 3


@pytest.mark.downloads
def test_one_contrast_has_one_margin_once_the_start_token_is_set():
    assert real(GPT2).description.start_tokens == {"auto": "<|endoftext|>", "sentence": ""}
    pair = ["Dogs near the gate are", "Dogs near the gate is"]

    def margin(as_slot, **start):
        good, bad = scores(real(GPT2), [Request(text, (19, len(text)) if as_slot else None, **start) for text in pair])
        return sum(good.logprobs) - sum(bad.logprobs)

    with_start, without = margin(as_slot=True), margin(as_slot=False)
    assert abs(with_start - without) > 0.1
    assert margin(start_token="auto", as_slot=False) == pytest.approx(with_start, abs=1e-3)
    assert margin(start_token="none", as_slot=True) == pytest.approx(without, abs=1e-3)


@pytest.mark.downloads
@pytest.mark.slow
def test_a_chat_marker_that_is_labelled_bos_is_passed_over():
    name, text = "HuggingFaceTB/SmolLM2-135M-Instruct", "The dog barked at night."
    adapter, tokenizer = real(name), tokenizer_of(name)
    assert tokenizer.bos_token == "<|im_start|>"
    assert adapter.description.start_tokens == {"auto": "<|endoftext|>", "sentence": ""}
    (score,) = scores(adapter, [Request(text, context=())])
    expected = causal_logprobs(adapter.model, tokenizer(f"<|endoftext|>{text}").input_ids)
    assert score.logprobs == pytest.approx(expected, abs=1e-3)
    assert score.logprobs[1] == pytest.approx(-7.5, abs=0.05)
