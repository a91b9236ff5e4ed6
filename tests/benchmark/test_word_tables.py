"""Tables of words as people save them, against the plain texts that they stand for."""

import csv
import io
import json
import warnings

import openpyxl
import pytest
from studies import Seeded

import rejoinder
from rejoinder import Score, TaskError
from rejoinder.engine.word_table import word_table
from rejoinder.tasks import draw, load_named

HEADER = ["Story", "Zone", "Word"]
ROWS = [["1", "1", "Owls"], ["1", "2", "hunt."], ["2", "1", "NA"], ["2", "2", "digs."]]
COLUMNS = {"word": "word", "group": "story", "order": "zone"}


def surprisal_after(text):
    return 10 * draw(text) / 2**64


class ByCharacter(Seeded):
    """Each word is a token, whose surprisal depends on every character up to its end."""

    def score(self, requests):
        for request in requests:
            ends = [len(" ".join(request.text.split(" ")[: n + 1])) for n in range(request.text.count(" ") + 1)]
            offsets = list(zip([0, *ends], ends, strict=False))
            yield Score([-surprisal_after(request.text[:end]) for end in ends], offsets)


def scored(table, **columns):
    return rejoinder.table_surprisal(ByCharacter("by character"), table, **(columns or COLUMNS))


def expected(*texts):
    words = [text.split() for text in texts]
    return pytest.approx([surprisal_after(" ".join(own[: n + 1])) for own in words for n in range(len(own))])


def surprisals(table, **columns):
    return [row["surprisal"] for row in scored(table, **columns)]


def lines(rows, separator=",", end=""):
    return "".join(f"{separator.join(row)}{end}\n" for row in rows)


def as_rows(*rows):
    return [dict(zip(("story", "zone", "word"), row, strict=True)) for row in rows]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with warnings.catch_warnings(action="error", category=UserWarning):
        yield


def workbook():
    book = openpyxl.Workbook()
    for row in (HEADER, *ROWS):
        book.active.append(row)
    book.copy_worksheet(book.active)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVINGS = {
    "trailing.csv": lines([HEADER, *ROWS], end=",,"),
    "declared.csv": "sep=;\n" + lines([HEADER, *ROWS], ";"),
    "pipes.txt": lines([HEADER, *ROWS], "|"),
    "title.csv": "Two stories\n\n" + lines([HEADER, *ROWS]),
    "lines.jsonl": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "{source: unicode.txt, encoding: utf-16}": lines([HEADER, *ROWS], "\t").encode("utf-16"),
    "{source: book.xlsx, sheet: Sheet}": workbook(),
}


@pytest.mark.parametrize("source", SAVINGS)
def test_whatever_a_task_reads_comes_back_with_its_own_columns(tmp_path, source):
    content = SAVINGS[source]
    file = tmp_path / source.removeprefix("{source: ").partition(",")[0]
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    rows = scored(source)
    assert [row.pop("surprisal") for row in rows] == expected("Owls hunt.", "NA digs.")
    assert {list(row)[-1] for row in rows} == {"surprisal_method"}
    assert [list(row.items())[:-1] for row in rows] == [list(zip(HEADER, row, strict=True)) for row in ROWS]


def test_a_folder_of_tables(cli, tmp_path, monkeypatch):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.csv").write_text("word,rt\nOwls,1\nhunt.,2\n")
    (tmp_path / "texts/b.tsv").write_text("rt\tword\n3\tMoles\n")
    assert surprisals({"source": "texts"}, word="word", group="source_file") == expected("Owls hunt.", "Moles")
    with pytest.raises(TaskError, match="--group source_file"):
        scored("texts", word="word")
    monkeypatch.setattr("rejoinder.word_surprisal.model_for", lambda *_, **__: rejoinder.load(ByCharacter("cli")))
    command = ["score", "any", "--table", "texts", "--word", "word", "--group", "source_file"]
    header, *found = csv.reader(io.StringIO(cli(*command).out))
    assert (header[:-1], found[2][:3]) == (["source_file", "word", "rt", "surprisal"], ["b.tsv", "Moles", "3"])
    assert "is an input" in cli(*command, "--out", "texts/a.csv").err


@pytest.mark.parametrize("twin", ["1.0", "1,0", 1.0, 1])
def test_a_group_is_one_text_however_its_number_was_saved(twin):
    assert surprisals(as_rows(("1", 1, "Owls"), (twin, 2, "hunt."))) == expected("Owls hunt.")


TEXT = ["The", "owl", "hunts", "by", "the", "old", "barn", "at", "night,", "and", "sleeps", "all", "day."]


@pytest.mark.parametrize(
    "words",
    [TEXT * 2, TEXT[:2] * 2, TEXT + TEXT[:5] + TEXT[6:] + TEXT[1:], [word for word in TEXT for _ in "ab"]],
    ids=["two readers", "two words", "trimmed readers", "sorted by word"],
)
def test_a_text_for_each_reader_needs_its_order(words):
    with pytest.raises(TaskError, match=r"the text repeats itself.*--order.*--group"):
        scored([{"word": word} for word in words], word="word")
    numbered = [{"word": word, "n": number} for number, word in enumerate(words)]
    assert surprisals(numbered, word="word", order="n") == expected(" ".join(words))


@pytest.mark.parametrize("text", ["he had had had enough of it", "the more I eat the more I want", "no no no"])
def test_prose_may_repeat_a_little(text):
    assert surprisals([{"word": word} for word in text.split()], word="word") == expected(text)


def test_no_published_text_is_taken_for_a_repeat_or_a_gap(published_data):
    for name, text, order in (("naturalstories", "story", "zone"), ("devarda2023", "sentence", "position")):
        rows = load_named(name).rows
        table = word_table(rows, ())
        assert len(table.passages("word", [text], None, " ")) == len(table.passages("word", [text], order, " "))


@pytest.mark.parametrize(
    ("numbers", "row"), [((2, 3, 1, 2), 1), ((0, 1, 1, 2), 3), ((2, 3, 2, 3), 1), ((1, 2, 4, 5), 3)]
)
def test_a_missing_first_word_is_a_gap(numbers, row):
    with pytest.warns(UserWarning, match=f"skips a number in . places, first before The table, row {row}"):
        scored(as_rows(*zip("aabb", numbers, "wxyz", strict=True)))


@pytest.mark.parametrize("numbers", [(0, 1, 0, 1), (1, 2, 3, 4), (3, 4, 1, 2)])
def test_one_count_may_run_through_all_texts(numbers):
    assert surprisals(as_rows(*zip("aabb", numbers, "wxyz", strict=True))) == expected("w x", "y z")


@pytest.mark.parametrize(
    ("typed", "seen", "named"),
    [
        ("cafe\u0301", "caf\u00e9", "0301 COMBINING ACUTE ACCENT"),
        ("mil\u200bler", "miller", "200B ZERO WIDTH SPACE"),
        ("mil\u00adler", "miller", "00AD SOFT HYPHEN"),
        ("\u304b\u3099", "\u304c", "3099 COMBINING KATAKANA"),
    ],
)
def test_a_character_that_nobody_saw_is_named_and_not_scored(typed, seen, named):
    with pytest.warns(UserWarning, match=rf"The table, row 2: .*U\+{named}"):
        rows = scored(as_rows((1, 1, "The"), (1, 2, typed), (1, 3, "shut.")))
    assert [row["surprisal"] for row in rows] == expected(f"The {seen} shut.")
    assert rows[1]["word"] == typed


def test_a_joiner_that_shapes_letters_is_part_of_its_word():
    words = ["\u0645\u06cc\u200c\u0631\u0648\u0645", "\u09b9\u09df"]
    assert surprisals([{"word": word} for word in words], word="word") == expected(" ".join(words))
