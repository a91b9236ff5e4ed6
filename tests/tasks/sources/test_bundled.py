from collections import Counter
from itertools import combinations, groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.tasks.errors import TaskError
from rejoinder.tasks.sources import generate_items, load_named
from rejoinder.tasks.sources.bundled.lexicon import BUNDLED_LEXICON, read_lexicon

HEAD = "kind,text,pronoun,auxiliary\nname,Ada,,\nname,Bo,,\nsubject,The cook,she,\n"
SMALL = HEAD + "verb_phrase,can swim,,can\nverb_phrase,will sing,,will\n"


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


def pairs_of(table):
    return [list(rows) for _, rows in groupby(table.rows, key=lambda row: row["pair"])]


def test_bundled_items_are_counterbalanced_and_even():
    table = load_named("bundled/items")
    assert table.columns == ("id", "pair", "verb1", "verb2", "vp1", "vp2", "subj", "prn", "name1", "name2")
    assert table.rows == generate_items(300, 0).rows != generate_items(300, 1).rows
    for one, other in pairs_of(table):
        swapped = {"verb1": one["verb2"], "verb2": one["verb1"], "vp1": one["vp2"], "vp2": one["vp1"]}
        assert other == one | swapped | {"id": str(int(one["id"]) + 1)}
    for columns, kinds in {("verb1", "verb2"): 30, ("vp1",): 150, ("subj", "prn"): 50, ("name1",): 30}.items():
        counts = Counter(tuple(row[column] for column in columns) for row in table.rows)
        assert list(counts.values()) == [300 // kinds] * kinds
    assert len({(row["verb1"], row["verb2"]) for row in table.rows[:30]}) == 30


def test_bundled_data_does_not_change_unnoticed():
    """Results on different items do not compare: raise the bundled tasks' versions along with these hashes."""
    names = ("bundled/items", "bundled/final_appositives", "bundled/dialogues")
    assert [load_named(name).hashes[name][:12] for name in names] == ["00b75246f457", "8b49942c2d73", "a6bd8e071cf8"]


def test_each_bundled_phrase_has_the_form_of_its_auxiliary():
    words = read_lexicon(BUNDLED_LEXICON)
    overt = {"has", "is", "was", "would"}
    for phrases in (words.verb_phrases, words.transitives):
        assert set(phrases) == overt | {"did", "does"}
        for auxiliary, texts in phrases.items():
            for first, *rest in map(str.split, texts):
                assert not {*rest} & {*phrases, "his", "her", "not", "never"}
                if auxiliary in overt:
                    assert first == auxiliary
                else:
                    assert first not in overt
                    assert first.endswith("s") == (auxiliary == "does")
                    assert not first.endswith("ed"), "after 'has ... and', this could be read as a participle"


def test_final_appositives_swap_auxiliaries_between_two_people_with_one_pronoun():
    table = load_named("bundled/final_appositives")
    words = read_lexicon(BUNDLED_LEXICON)
    assert list(Counter((row["verb1"], row["verb2"]) for row in table.rows).values()) == [10] * 30
    assert set(Counter(row["transitive"] for row in table.rows).values()) == {5}
    for one, other in pairs_of(table):
        assert (one["verb1"], one["verb2"]) == (other["verb2"], other["verb1"])
        assert all(one[column] == other[column] for column in ("subj", "obj", "prn", "name1", "name2"))
    for row in table.rows:
        assert row["vp1"] in words.verb_phrases[row["verb1"]]
        assert row["transitive"] in words.transitives[row["verb2"]]
        assert row["obj"].startswith("the ")
        assert row["obj"] != row["subj"].lower()
        assert (row["obj"].capitalize(), row["prn"]) in words.subjects


@given(sizes=st.lists(st.integers(1, 6), min_size=2, max_size=5), data=st.data())
def test_any_lexicon_is_used_evenly_up_to_its_last_possible_item(tmp_path_factory, sizes, data):
    phrases = {f"aux{aux}": [f"phrase {aux} {n}" for n in range(size)] for aux, size in enumerate(sizes)}
    lines = [f"verb_phrase,{text},,{aux}\n" for aux, texts in phrases.items() for text in texts]
    path = tmp_path_factory.mktemp("lexicon") / "words.csv"
    path.write_text(HEAD + "".join(lines))
    most = min(a * b for a, b in combinations(sizes, 2)) * len(sizes) * (len(sizes) - 1)
    for count in (most, 2 * data.draw(st.integers(1, most // 2))):
        rows = generate_items(count, 3, path).rows
        assert len({(row["vp1"], row["vp2"]) for row in rows}) == len(rows) == count
        assert all(row["name1"] != row["name2"] and row["vp1"] in phrases[row["verb1"]] for row in rows)
        assert spread(Counter((row["verb1"], row["verb2"]) for row in rows), list(combinations(phrases, 2))) <= 1
        assert all(spread(Counter(row["vp1"] for row in rows), texts) <= 1 for texts in phrases.values())
    path.write_text(HEAD + "".join(reversed(lines)))
    assert generate_items(count, 3, path).rows == rows
    with pytest.raises(TaskError, match=f"at most {most} items"):
        generate_items(most + 2, 3, path)


@pytest.mark.parametrize(
    ("text", "count", "message"),
    [
        (SMALL, 3, "must be even"),
        (SMALL, 0, "at least 2"),
        (SMALL.replace("auxiliary", "aux"), 2, "no column 'auxiliary'"),
        (SMALL + "verb phrse,can run,,can\n", 2, "row 7.*Did you mean 'verb_phrase'"),
        (SMALL + "subject,The vet,,\n", 2, "row 7.*'pronoun'"),
        (SMALL + "verb_phrase,can swim,,will\n", 2, "row 7.*already in row 5"),
        (SMALL + "verb_phrase,can run,,Can\n", 2, "row 7.*spelt 'can'"),
        (SMALL.replace("name,Bo,,\n", ""), 2, "two rows of kind 'name'"),
        (SMALL.replace(",will", ",can"), 2, "two auxiliaries"),
    ],
)
def test_a_bad_count_or_lexicon_is_explained(tmp_path, text, count, message):
    (tmp_path / "words.csv").write_text(text)
    with pytest.raises(TaskError, match=message):
        generate_items(count, 0, tmp_path / "words.csv")


def test_dialogues_alternate_between_two_speakers_and_repeat_no_turn():
    rows = load_named("bundled/dialogues").rows
    dialogues = [list(turns) for _, turns in groupby(rows, key=lambda row: row["conversation"])]
    assert len(dialogues) == len({row["conversation"] for row in rows}) == 48
    for turns in dialogues:
        assert len(turns) >= 7
        assert [turn["speaker"] for turn in turns] == list("AB" * 5)[: len(turns)]
    assert all(1 <= len(row["text"].split()) <= 30 for row in rows)
    assert len({row["text"] for row in rows}) == len(rows)
