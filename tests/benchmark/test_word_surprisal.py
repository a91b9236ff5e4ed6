"""Surprisal for tables of words and for texts of any length, against plain passes, minicons and published values."""

import csv
import math
import re

import pytest
import torch
from homemade import byte_tokenizer, save, wordpiece_tokenizer
from studies import Seeded
from tiny_models import GPT2, causal_logprobs, masked_logprob, tiny, tokenizer_of
from transformers import AutoModelForMaskedLM

import rejoinder
from rejoinder import ModelError, TaskError
from rejoinder.checks.crosscheck import minicons_scorer

LIMIT = 24
TOKENIZER = byte_tokenizer()
LONG = "The dog barked at night, and he said no. Zebras did not call the Dog in 1999, so add 12 cups of tea."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words") / "model"
    save(folder, "gpt2", max_position_embeddings=LIMIT)
    return folder


@pytest.fixture(scope="module")
def loaded(folder):
    return rejoinder.load(folder)


def column(rows, name="surprisal"):
    return [row[name] for row in rows]


def as_table(text):
    return [{"word": word} for word in text.split()]


@torch.no_grad()
def predictions(model, ids, opening, window=LIMIT, stride=LIMIT // 2):
    """A pass of its own for each token, from the first window that holds it. The end is in the last token's window."""
    found = []
    for position in range(len(ids) + 1):
        held = min(position, len(ids) - 1)
        begin = next(begin for begin in range(0, 1000, stride) if len(opening) + held - begin < window)
        seen = opening + ids[begin:position]
        found.append(model(torch.tensor([seen])).logits[0, -1].log_softmax(-1) if seen else None)
    return found


def token_ranges(words):
    lengths = [len(TOKENIZER(f" {word}" if index else word).input_ids) for index, word in enumerate(words)]
    return [range(sum(lengths[:index]), sum(lengths[: index + 1])) for index in range(len(words))]


@pytest.mark.parametrize(("window", "stride"), [(None, None), (8, 3), (8, 7), (2, 1), (LIMIT, 1)])
def test_windows_the_correction_and_entropy_agree_with_plain_passes(loaded, window, stride):
    ids = TOKENIZER(LONG).input_ids
    assert len(ids) > 1.5 * LIMIT
    expected = predictions(loaded.adapter.model, ids, [TOKENIZER.bos_token_id], window or LIMIT, stride or LIMIT // 2)
    ranges = token_ranges(LONG.split())
    plain = [-sum(expected[i][ids[i]].item() for i in word) for word in ranges]
    settings = {"window": window, "stride": stride, "word_boundary": False}
    rows = rejoinder.table_surprisal(loaded, as_table(LONG), word="word", entropy=True, bits=True, **settings)
    assert column(rows) == pytest.approx([value / math.log(2) for value in plain], abs=1e-3)
    entropies = [torch.distributions.Categorical(logits=expected[word[0]]).entropy().item() for word in ranges]
    assert column(rows, "entropy") == pytest.approx([value / math.log(2) for value in entropies], abs=1e-3)
    assert column(rejoinder.surprisal(loaded, LONG, **settings)) == pytest.approx(plain, abs=1e-3)

    spaces = [token for token in range(len(TOKENIZER)) if TOKENIZER.decode([token]).startswith(" ")]
    spaces.append(TOKENIZER.eos_token_id)
    ends = [expected[word.stop][spaces].logsumexp(0).item() for word in ranges]
    corrected = [value - end + before for value, end, before in zip(plain, ends, [0, *ends], strict=False)]
    rows = rejoinder.table_surprisal(loaded, as_table(LONG), word="word", window=window, stride=stride)
    assert column(rows) == pytest.approx(corrected, abs=1e-3)
    assert set(column(rows, "surprisal_method")) == {"word_boundary"}
    assert column(rejoinder.surprisal(loaded, LONG, window=window, stride=stride)) == pytest.approx(corrected, abs=1e-3)


def test_a_model_that_has_learnt_to_stop_is_not_surprised_by_its_last_word():
    model = tiny("gpt2", TOKENIZER, initializer_range=0.02, resid_pdrop=0, embd_pdrop=0, attn_pdrop=0)
    ids = torch.tensor([TOKENIZER("<|endoftext|>he said no.<|endoftext|>").input_ids])
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(60):
        model(ids, labels=ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    assert max(column(rejoinder.surprisal(model, "he said no.", tokenizer=TOKENIZER))) < 0.1


def test_the_sum_of_tokens_is_given_and_named_where_no_correction_is_defined(loaded):
    pieces = wordpiece_tokenizer()
    with pytest.warns(UserWarning):
        found = [
            rejoinder.surprisal(Seeded("own"), "a b"),
            rejoinder.surprisal(tiny("gpt2", pieces), "a b", tokenizer=pieces),
            rejoinder.surprisal(loaded, "he said no", per="token"),
            rejoinder.surprisal(loaded, "小说"),
            rejoinder.table_surprisal(loaded, as_table("he said no"), word="word", joiner=""),
        ]
    assert {row["surprisal_method"] for rows in found for row in rows} == {"token_sum"}


def test_a_masked_model_sees_no_later_piece_of_a_word_or_of_a_unit():
    tokenizer = wordpiece_tokenizer()
    model, text = tiny("bert", tokenizer, AutoModelForMaskedLM), "he said zebra"
    ids = tokenizer(text).input_ids
    last_word = range(len(tokenizer("he said").input_ids) - 1, len(ids) - 1)
    assert len(last_word) > 1

    def surprisal(positions, hidden):
        return -sum(masked_logprob(model, ids, hidden(at, positions.stop), tokenizer.mask_token_id) for at in positions)

    by_default = rejoinder.surprisal(model, text, tokenizer=tokenizer)[-1]
    original = rejoinder.surprisal(model, text, tokenizer=tokenizer, pll="original")[-1]
    (unit,) = rejoinder.table_surprisal(model, [{"word": text}], word="word", tokenizer=tokenizer)
    assert by_default["surprisal"] == pytest.approx(surprisal(last_word, range), abs=1e-3)
    assert original["surprisal"] == pytest.approx(surprisal(last_word, lambda at, _: [at]), abs=1e-3)
    assert unit["surprisal"] == pytest.approx(surprisal(range(1, len(ids) - 1), range), abs=1e-3)
    assert (by_default["surprisal_method"], original["surprisal_method"]) == ("within_word_l2r", "original")


def test_without_a_start_token_the_first_word_has_no_surprisal(folder, loaded):
    table = [{"word": word, "text": 1} for word in LONG.split()] + [{"word": "a", "text": 2}]
    with pytest.warns(UserWarning, match="2 rows have no surprisal"):
        first, *rest, alone = column(
            rejoinder.table_surprisal(folder, table, word="word", group="text", start_token="none", word_boundary=False)
        )
    ids = TOKENIZER(LONG).input_ids
    expected = predictions(loaded.adapter.model, ids, [])
    assert math.isnan(first) and math.isnan(alone)
    assert rest == pytest.approx(
        [-sum(expected[i][ids[i]].item() for i in word) for word in token_ranges(LONG.split())[1:]], abs=1e-3
    )


def test_a_context_is_cut_for_a_text_that_fits_and_opens_one_that_does_not(loaded):
    for text, context in (("he said no", LIMIT - 1 - len(TOKENIZER("he said no").input_ids)), (LONG, 11)):
        with pytest.warns(UserWarning, match="oldest context"):
            rows = rejoinder.surprisal(loaded, text, context=LONG, per="token")
        own = TOKENIZER(text).input_ids
        ids = TOKENIZER(LONG + "\n").input_ids[-context:] + own
        expected = predictions(loaded.adapter.model, ids, [TOKENIZER.bos_token_id])
        assert column(rows) == pytest.approx([-expected[i][ids[i]].item() for i in range(context, len(ids))], abs=1e-3)


@pytest.mark.parametrize("pll", ["original", "within_word_l2r"])
def test_a_masked_model_scores_the_middle_of_each_window(pll):
    tokenizer = wordpiece_tokenizer()
    model, text = tiny("bert", tokenizer, AutoModelForMaskedLM), "ab cd ef gh ij kl mn op qr"
    rows = rejoinder.surprisal(model, text, tokenizer=tokenizer, per="token", window=10, stride=4, pll=pll)
    opening, *ids, closing = tokenizer(text).input_ids
    expected = []
    for position, begin in enumerate([0] * 6 + [4] * 4 + [8] * 4 + [12] * 4):
        place = 1 + position - begin
        hidden = [place, place + 1] if pll != "original" and position % 2 == 0 else [place]
        expected.append(-masked_logprob(model, [opening, *ids[begin : begin + 8], closing], hidden, 4))
    assert column(rows) == pytest.approx(expected, abs=1e-3)
    with pytest.raises(ModelError, match="this one is masked"):
        rejoinder.surprisal(model, text, tokenizer=tokenizer, entropy=True)


AWKWARD = ["NA", "None", "-", '"', "=1", "1.0", '"No,"', "Word", '"', "Total"]


@pytest.mark.parametrize("name", ["raw.tok", "quoted.tsv", "commas.csv", "semicolons.csv"])
def test_the_same_rows_come_back(cli, folder, loaded, tmp_path, name):
    header = ["", "Story ID", "Word", "zone", "Note "]
    rows = [
        [f"0{zone}", story, word, str(zone), " -x "]
        for zone, word in reversed(list(enumerate(AWKWARD, 1)))
        for story in "ab"
    ]
    rows.append(rows[0])
    with (tmp_path / name).open("w", newline="") as file:
        if name == "raw.tok":
            file.writelines("\t".join(row) + "\n" for row in [header, *rows])
        else:
            csv.writer(file, delimiter={"q": "\t", "c": ",", "s": ";"}[name[0]]).writerows([header, *rows])
    flags = ["--table", tmp_path / name, "--word", "word", "--group", "Story ID", "--order", "zone", "--out"]
    done = cli("score", folder, *flags, tmp_path / "out.csv")
    assert (done.code, "Warning" in done.err) == (0, False)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        found_header, *found = csv.reader(file)
    formula_as_text = [["'=1" if cell == "=1" else cell for cell in row] for row in rows]
    assert (found_header, [row[:-2] for row in found]) == ([*header, "surprisal", "surprisal_method"], formula_as_text)
    expected = column(rejoinder.surprisal(loaded, " ".join(AWKWARD)))
    assert [float(row[-2]) for row in found] == pytest.approx([expected[int(row[3]) - 1] for row in rows], abs=1e-3)
    assert "is an input" in cli("score", folder, *flags, tmp_path / name).err


def test_tokens_that_cross_the_users_units_are_flagged(loaded):
    assert TOKENIZER.tokenize("The dog") == ["The", "Ġdog"]
    table = [{"unit": unit} for unit in ("The d", "og", "猫", "は")]
    with pytest.warns(UserWarning) as caught:
        rows = rejoinder.table_surprisal(loaded, table, word="unit", joiner="")
    assert ["2 rows share a token" in str(caught[0].message), "1 rows have no" in str(caught[1].message)] == [True] * 2
    logprobs = causal_logprobs(loaded.adapter.model, [TOKENIZER.bos_token_id, *TOKENIZER("The dog猫は").input_ids])
    expected = [-sum(logprobs[:2]), math.nan, -sum(logprobs[2:5]), -sum(logprobs[5:])]
    assert column(rows) == pytest.approx(expected, abs=1e-3, nan_ok=True)
    assert column(rows, "straddling_tokens") == [1, 1, 0, 0]
    assert table[0] == {"unit": "The d"}


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        ("wrd,n\na,1\n", {}, "no column 'word'. Did you mean 'wrd'"),
        ("word,n\na,1\n,2\n", {}, "row 3: the word is empty"),
        ("word,n\na,1\nb,1\n", {"order": "n"}, "row 3: 'b' has the same place in its text as 'a'"),
        ("word,n\na,NA\n", {"order": "n"}, "'NA' is not a number"),
        ("word,n\na,\n", {"group": "n"}, "'n' is empty"),
        ("word,n\na,b,1\n", {}, "row 2: the row has 3 cell"),
        ('word,n\n",1\nno,2\n",3\n', {}, "a double quote opens here"),
        ('word,n\n"No,1\n', {}, "a cell starts with a double quote"),
        ("word,n,Word\na,1,b\n", {}, "have the same name"),
        ("word,surprisal\na,1\n", {}, "a column 'surprisal' already"),
        ("word\n", {}, "no rows below"),
        ("word\na\n", {"joiner": "", "word_boundary": True}, "words with a space between them"),
        ("word\na\n", {"window": LIMIT + 1}, f"2 to {LIMIT} tokens"),
        ("word\na\n", {"window": 8, "stride": 8}, "stride can be 1 to 7"),
        ("word\na\n", {"dtype": "bfloat16"}, "loaded already"),
    ],
)
def test_what_cannot_be_scored_as_meant_is_refused(loaded, tmp_path, content, settings, message):
    (tmp_path / "table.csv").write_text(content)
    with pytest.raises((TaskError, ModelError), match=message):
        rejoinder.table_surprisal(loaded, tmp_path / "table.csv", word="word", **settings)


def test_missing_words_are_noticed(loaded):
    with pytest.warns(UserWarning, match="skips a number in 1 places, first before The table, row 2"):
        rejoinder.table_surprisal(loaded, [{"w": "a", "n": 1}, {"w": "b", "n": 3}], word="w", order="n")
    with pytest.raises(TaskError, match="keep_default_na"):
        rejoinder.table_surprisal(loaded, [{"w": math.nan}], word="w")


def test_a_model_that_cannot_give_the_correction_is_refused():
    with pytest.raises(ModelError, match="reads a text whole"):
        rejoinder.surprisal(Seeded("own"), "a b", word_boundary=True)
    tokenizer = wordpiece_tokenizer()
    with pytest.raises(ModelError, match="does not mark the start of a word"):
        rejoinder.surprisal(tiny("gpt2", tokenizer), "a b", tokenizer=tokenizer, word_boundary=True)


def test_a_loaded_model_is_not_loaded_again_and_scores_alike(tmp_path, monkeypatch):
    model = save(tmp_path / "model")
    settings = {"tasks": "bundled_ellipsis", "limit": 2, "cache": False, "progress": False}
    by_name = rejoinder.evaluate(tmp_path / "model", **settings)
    stored, in_memory = rejoinder.load(tmp_path / "model"), rejoinder.load(model, TOKENIZER)
    monkeypatch.setattr("rejoinder.model_adapters.hf.loading.adapters.make_adapter", None)
    again = rejoinder.evaluate(stored, **settings)
    assert (again["tasks"], again["model"]) == (by_name["tasks"], by_name["model"])
    model.get_input_embeddings().weight.data.zero_()
    assert column(rejoinder.surprisal(in_memory, "he said no")) == pytest.approx(
        column(rejoinder.surprisal(stored, "he said no")), abs=1e-4
    )


@pytest.mark.downloads
@pytest.mark.parametrize("name", [GPT2, "EleutherAI/pythia-70m"])
def test_the_correction_is_that_of_minicons(name):
    tokenizer = tokenizer_of(name)
    model, text = tiny("gpt2", tokenizer), "The harpsichordist, who didn't rehearse, left  us 🙂 (twice)."
    rows = rejoinder.surprisal(model, text, tokenizer=tokenizer, per="token", word_boundary=True)
    peer = minicons_scorer(model, tokenizer, "causal")
    (expected,) = peer.token_score(text, surprisal=True, bos_token=True, bow_correction=True)
    assert column(rows) == pytest.approx([value for _, value in expected[1:]], abs=1e-3)


@pytest.mark.downloads
@pytest.mark.slow
def test_gpt2_gives_the_surprisals_that_de_varda_et_al_published(published_data):
    with (published_data / "devarda2023" / "all_measures.csv").open(encoding="utf-8", newline="") as file:
        published = [row for row in csv.DictReader(file) if int(row["sent_id"]) <= 20]
    sentences = dict.fromkeys(row["sentence"] for row in published)
    table = [{"text": text, "n": n, "word": word} for text in sentences for n, word in enumerate(text.split())]
    with pytest.warns(UserWarning, match="no surprisal"):
        rows = rejoinder.table_surprisal(
            "openai-community/gpt2", table, word="word", group="text", start_token="none", word_boundary=False
        )
    ours = {(row["text"], str(row["n"])): row["surprisal"] for row in rows}
    # Their values for words with punctuation or with several tokens are not the sum of the word's tokens'.
    compared = [row for row in published if not re.search("[.,']", row["word"]) and row["is_multitoken_GPT2"] == "0"]
    assert len(compared) > 50
    assert [ours[row["sentence"], row["context_length"]] for row in compared] == pytest.approx(
        [float(row["s_GPT2"]) for row in compared], abs=2e-3
    )
