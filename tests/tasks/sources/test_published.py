import subprocess
import sys
from collections import Counter, defaultdict
from hashlib import sha256
from statistics import mean

import pytest

from rejoinder.tasks.errors import TaskError
from rejoinder.tasks.sources import NAMED, fetch, load_named, parse_numbers
from rejoinder.tasks.sources.published.parsers import spoken_words


def raters_recall_at_1(table):
    """How often the true response has the best mean rating; a tie earns its share."""
    contexts = defaultdict(list)
    for index, row in enumerate(table.rows):
        contexts[row["context_id"]].append((mean(parse_numbers(table, index, "ratings")), int(row["target"])))
    return mean(mean(target for score, target in rows if score == max(rows)[0]) for rows in contexts.values())


def test_kim_items_cover_each_ordered_pair_of_auxiliaries(published_data):
    table = load_named("kim2022")
    assert table.columns == ("id", "verb1", "verb2", "vp1", "vp2", "subj", "prn", "name1", "name2")
    assert [row["id"] for row in table.rows] == [str(index) for index in range(300)]
    assert list(Counter((row["verb1"], row["verb2"]) for row in table.rows).values()) == [10] * 30
    path = "kim2022/used_items.csv"
    assert table.hashes == {path: sha256((published_data / path).read_bytes()).hexdigest()}


@pytest.mark.parametrize("corpus", ["switchboard", "dailydialog"])
def test_rated_pairs_are_ten_contexts_with_the_true_response_first(published_data, corpus):
    rows = load_named(f"wallbridge2022/{corpus}").rows
    assert [row["target"] for row in rows] == (["1"] + ["0"] * 9) * 10
    assert list(Counter((row["context_id"], row["context"]) for row in rows).values()) == [10] * 10
    assert all(row["id"].startswith(row["context_id"] + "_") for row in rows)


def test_raters_find_the_true_switchboard_response_as_in_the_paper(published_data):
    assert raters_recall_at_1(load_named("wallbridge2022/switchboard")) == pytest.approx(0.7)


@pytest.mark.parametrize(("split", "conversations"), [("test", 19), ("val", 21), ("train", 1115)])
def test_swda_has_a_row_for_every_line(published_data, split, conversations):
    table = load_named(f"swda/{split}")
    files = sorted((published_data / "swda" / split).iterdir())
    assert len(files) == conversations
    assert [(row["conversation"], f"{row['speaker']}|{row['text']}") for row in table.rows] == [
        (file.stem, line.rpartition("|")[0]) for file in files for line in file.read_text("utf-8").splitlines()
    ]
    assert list(table.hashes) == [f"swda/{split}"]


def test_swbd_coh_loses_one_wordless_negative_and_matches_the_raters_recall(published_data):
    table = load_named("swbd_coh")
    assert Counter(Counter(row["context_id"] for row in table.rows).values()) == {7: 999, 6: 1}
    assert Counter(row["candidate_type"] for row in table.rows) == {
        "original": 1000,
        "internal_swap": 2999,
        "external_swap": 3000,
    }
    assert raters_recall_at_1(table) == pytest.approx(0.61, abs=0.005)
    for row in table.rows:
        assert (row["conversation"] != row["response_conversation"]) == (row["candidate_type"] == "external_swap")
        assert row["context"]
        assert all(turn and not set(turn) & set("{}[]<>+#/*()") for turn in (*row["context"], row["response"]))


def test_swbd_coh_originals_follow_their_contexts_in_the_other_transcription(published_data):
    """The turn indices could be off by one and every count above would still hold."""

    def letters(text):
        return "".join(filter(str.isalpha, text.lower()))

    spoken = defaultdict(str)
    for split in ("train", "val", "test"):
        for row in load_named(f"swda/{split}").rows:
            spoken[row["conversation"]] += letters(row["text"])
    rows = [row for row in load_named("swbd_coh").rows if row["conversation"] in spoken and len(row["context"]) == 1]
    follows = defaultdict(list)
    for row in rows:
        follows[row["target"]].append(letters(row["context"][0] + row["response"]) in spoken[row["conversation"]])
    # swda/ joins interrupted utterances, so not every true pair is adjacent there.
    assert mean(follows["1"]) > 0.5 > 0.1 > mean(follows["0"])


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["{D Well, } [ my, + my ] ferret {F uh, } sings. /"], "Well, my, my ferret uh, sings."),
        (["# Purple <laughter>. # /  *[[a note]]", "-- and (( teal )) -/"], "Purple. and teal"),
        (["<Noise>. /", "Uh-huh, <<very faint>>. - /"], "Uh-huh."),
        (["[ Fer-, + ferrets? ] <cough>. /"], "Fer-, ferrets?"),
        (["<Laughter>. /"], ""),
    ],
)
def test_transcription_marks_go_and_words_stay(lines, words):
    assert spoken_words(lines) == words


def test_grade_contexts_share_an_id_only_when_equal(published_data):
    table = load_named("grade")
    assert len({row["id"] for row in table.rows}) == 1200
    triples = {(row["context_id"], row["dataset"], row["context"]) for row in table.rows}
    assert len(triples) == len({triple[0] for triple in triples}) == len({triple[1:] for triple in triples}) == 554
    assert all(8 <= len(parse_numbers(table, index, "ratings")) <= 11 for index in range(1200))


def test_a_fetched_folder_serves_on_its_own(published_data, tmp_path, monkeypatch):
    before = load_named("swda/test")
    assert len(fetch(tmp_path, ["swda/test", "bundled/items", "swda/test"])) == 19
    monkeypatch.setenv("REJOINDER_DATA_DIR", str(tmp_path))
    monkeypatch.setattr("requests.Session.request", lambda *_, **__: pytest.fail("tried to download"))
    assert load_named("swda/test") == before


def test_a_misspelt_source_gets_a_suggestion():
    with pytest.raises(TaskError, match="Did you mean 'kim2022'"):
        load_named("kim2020")


def test_bundled_sources_are_labelled_and_need_no_heavy_library():
    bundled = [name for name in NAMED if name.startswith("bundled/")]
    assert all("model-written" in NAMED[name].description for name in bundled)
    script = (
        f"import sys; from rejoinder.tasks.sources import load_named; [load_named(name) for name in {bundled}]; "
        "print(*{'requests', 'openpyxl', 'pyarrow', 'datasets', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_zhang2024_has_the_published_counts_and_means(published_data):
    rows = load_named("zhang2024").rows
    expected = {
        "dailydialog-zhao": (900, 100, 3.204),
        "persona-zhao": (900, 149, 3.187),
        "persona-usr": (300, 60, 3.770),
    }
    for dataset, figures in expected.items():
        own = [row for row in rows if row["dataset"] == dataset]
        mean = sum(float(row["mean_rating"]) for row in own) / len(own)
        assert (len(own), len({row["context_id"] for row in own}), round(mean, 3)) == figures
