import csv
import datetime
import io
import json
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rejoinder.tasks import limits
from rejoinder.tasks.errors import TaskError
from rejoinder.tasks.sources import Table, parse_list, parse_numbers, read_file, read_hub

COLUMNS = ["item", "header_word", "text"]
VALUES = [["007", "No", 'Zoë said, "No; never."'], ["2", "NA", '"Wait," he said'], ["3", "None", '"Fine."']]
ROWS = [dict(zip(COLUMNS, values, strict=True)) for values in VALUES]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(rows, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def with_xml(workbook, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook)) as source, zipfile.ZipFile(saved := io.BytesIO(), "w") as target:
        assert any(old in source.read(part) for part in source.namelist())
        for part in source.namelist():
            target.writestr(part, source.read(part).replace(old, new))
    return saved.getvalue()


def as_parquet(rows, schema=None):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), saved := io.BytesIO())
    return saved.getvalue()


@pytest.fixture
def read(tmp_path):
    def save_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(tmp_path / name, **options)

    return save_and_read


SHEET = [COLUMNS, *VALUES]
SAVINGS = {
    "clean.csv": as_csv(SHEET),
    "WINDOWS.CSV": "\ufeff" + as_csv(SHEET, lineterminator="\r\n"),
    "old mac.csv": as_csv(SHEET, lineterminator="\r"),
    "semicolons.csv": as_csv(SHEET, delimiter=";"),
    "declared.csv": "sep=;\r\n" + as_csv(SHEET, delimiter=";"),
    "all quoted.csv": as_csv(SHEET, quoting=csv.QUOTE_ALL),
    "header.csv": as_csv([[" Item", "Header  Word ", "TEXT"], *VALUES]),
    "blank rows.csv": as_csv([[], COLUMNS, VALUES[0], ["", "", ""], [], *VALUES[1:], [" "]]),
    "empty columns.csv": as_csv([["", *row, "", ""] for row in SHEET]),
    "row labels.csv": as_csv([[index or "", *row] for index, row in enumerate(SHEET)]),
    "title.csv": "Study 1, pilot\n\n" + as_csv(SHEET, delimiter=";"),
    "padded title.csv": as_csv([["Text", "", ""], *SHEET]),
    "joined.csv": as_csv([COLUMNS, VALUES[0], COLUMNS, *VALUES[1:]]),
    "escaped.tsv": as_csv(SHEET, delimiter="\t"),
    "all quoted.tsv": as_csv(SHEET, delimiter="\t", quoting=csv.QUOTE_ALL),
    "unescaped.txt": "\n".join("\t".join(row) for row in SHEET),
    "list.json": json.dumps(ROWS),
    "wrapped.json": json.dumps({"version": 1, "items": ROWS}),
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, ROWS)),
    "book.xlsx": as_xlsx([["Study 1"], [], *SHEET], lambda sheet: sheet.merge_cells("A1:C1")),
    "wrong size.xlsx": with_xml(as_xlsx(SHEET), b'ref="A1:C4"', b'ref="A1:A2"'),
    "table.parquet": as_parquet(ROWS),
}


@pytest.mark.parametrize("name", SAVINGS)
@pytest.mark.parametrize("expected", [COLUMNS, ["text"], ["misspelt"]], ids=["all", "one", "none"])
def test_every_saving_gives_the_clean_table(read, name, expected):
    table = read(name, SAVINGS[name], expected=expected)
    assert (table.columns, table.rows, list(table.hashes)) == (tuple(COLUMNS), ROWS, [name])


@given(
    texts=st.lists(st.text('ab",; ', min_size=1, max_size=6).map(str.strip).filter(bool), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("sheet") / "sheet.csv"
    path.write_text(as_csv([("id", "text"), *enumerate(texts)], delimiter=separator))
    assert [row["text"] for row in read_file(path, expected=["text"]).rows] == texts


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.tsv", 'id\ttext\n1\t"Open\n2\tshut"\n', ['"Open', 'shut"']),
        ("a.tsv", 'id\ttext\n1\t"No."\n2\t"Yes, sure."\n', ['"No."', '"Yes, sure."']),
        ("a.tsv", 'id\ttext\n1\t"Two\nlines"\n', ["Two\nlines"]),
        ("a.csv", 'id,text\r\n1,"Hi.\r\nWell, hi."\r\n', ["Hi.\nWell, hi."]),
        ("a.csv", 'id, text\n1, "Well, hi."\n2, She said "hi"\n', ["Well, hi.", 'She said "hi"']),
        ("a.csv", 'text\nWell, hi.\n"Oh, hi."\n', ["Well, hi.", "Oh, hi."]),
        ("a.csv", "text,score\nodd,1\nmean,2\n", ["odd", "mean"]),
        ("a.txt", 'text\n"No," she said.\nOh, hi.\n', ['"No," she said.', "Oh, hi."]),
        ("a.jsonl", '{"text": "a\u2028b"}\n{"Text": 1.10}\n{"id": 3}\n', ["a\u2028b", "1.10", ""]),
        ("a.json", '[{"text": [" a", 2, null], "unused": {"x": 1}}]', [("a", "2", "")]),
    ],
)
def test_quotes_commas_and_line_breaks_survive(read, name, content, texts):
    assert [row["text"] for row in read(name, content, expected=["text"]).rows] == texts


def test_a_value_that_spells_a_misspelt_columns_name_is_not_the_header(read):
    assert read("a.csv", "txt,kind\nHello,text\nBye,audio\n", expected=["text"]).columns == ("txt", "kind")


def test_rows_keep_their_spreadsheet_numbers(read):
    assert read("a.csv", 'Title\n\nid,text\n1,"a\nb"\n\n2,c\n').place(1) == "a.csv, row 6"


def test_options_settle_what_cannot_be_seen(read):
    content = "x:y\ntext:score\ncafé:1,250\n".encode("cp1252")
    table = read("a.csv", content, separator=":", encoding="cp1252", header_row=2, decimal=",")
    assert (table.rows[0]["text"], parse_numbers(table, 0, "score")) == ("café", (1.25,))


FORMULA = as_xlsx([["id", "text"], [1, '="a"&"b"']])
EMPTY_RESULT = (
    b"<v></v>" if b"<v></v>" in zipfile.ZipFile(io.BytesIO(FORMULA)).read("xl/worksheets/sheet1.xml") else b"<v />"
)
REFUSED = [
    ("a.csv", "id,Text,text \n1,a,b\n", "a.csv, row 1: the columns 'Text' and 'text'"),
    ("a.csv", "id,text\n1,a\n2,Well, hi\n", "a.csv, row 3: the row has 3"),
    ("a.csv", "id,text,note\n1,a,\n2,Well, hi,\n", "row 3: the row has 4"),
    ("a.csv", "id,text,\n1,a,\n2,Well, hi\n", "row 3: 'hi' is in column 3"),
    ("a.tsv", "id\ttext\n1\ta\n2\n", "row 3: the row has 1"),
    ("a.csv", 'id,text\n1,a\n2,"No," she said\n', "row 3: a cell starts with a double quote"),
    ("a.csv", 'id,text\n1,"Open\n2,b\n', "row 2: a cell starts with a double quote"),
    ("a.csv", 'id,text\n1,"Open\n2,b\n3,shut"\n', "row 2: a double quote opens here"),
    ("a.tsv", 'id\ttext\n1\t"No, thanks."\n', "row 2: the double quotes around"),
    ("a.tsv", 'id\ttext\n1\t"a ""b"""\n2\ta "b"\n', "row 3: double quotes are part of the text here"),
    ("a.csv", "text\nok\ncafé\n".encode("cp1252"), "line 3.*`encoding: cp1252`"),
    ("a.csv", "text\nok\n".encode("utf-16-le"), "`encoding: utf-16`"),
    ("a.csv", "\n \n", "is empty"),
    ("a.csv", "id,text\n", "no rows below"),
    ("a.csv", "id,text,score\n1,a,2.5\nTotal,,2.5\n", "row 3: this looks like a total"),
    ("a.csv", 'id, text\n1, "Open\n2, shut"\n', "row 2: a double quote opens"),
    ("a.csv", 'id,text\n1,"Hi\n2,there,\n3,you"\n4,said\n', "row 2: a double quote opens here and"),
    ("a.csv", 'text,id\n",1\n",2\n', "row 2: a double quote opens here and closes"),
    ("a.csv", 'text\n"\nHi\n"\n', "row 2: a double quote opens here and closes on"),
    ("a.xls", "text\na\n", "Save it as .csv"),
    ("a.json", '[{"text": "a"},\n]', "line 2: not valid JSON"),
    ("a.json", '["a"]', "row 1: a row must be an object"),
    ("a.json", "[" * 100_000, "nested too deeply"),
    ("a.jsonl", '{"text": "a"}\n\n{"text": "a", "text": "b"}', "row 3: the columns"),
    ("a.jsonl", '{"text": {"a": 1}}', "row 1, column 'text'"),
    ("a.jsonl", '{"text": "\\ud83d"}', "half of a character"),
    ("a.xlsx", "text\na\n", "not a readable .xlsx"),
    ("a.xlsx", FORMULA, "row 2, column 'text': the formula has no saved result"),
    ("a.xlsx", with_xml(FORMULA, EMPTY_RESULT, b"<v>0</v>"), "no saved result"),
    ("a.xlsx", as_xlsx([["text"], [datetime.date(2024, 1, 2)]]), "row 2.*stored as a date"),
    ("a.xlsx", as_xlsx([["text"], ["#REF!"]]), "row 2.*error #REF!"),
    ("a.xlsx", as_xlsx([["text", "id"], ["Block 1"]], lambda sheet: sheet.merge_cells("A2:B2")), "A2:B2 are merged"),
    ("a.xlsx", as_xlsx(SHEET, lambda sheet: sheet.parent.copy_worksheet(sheet)), "several sheets.*`sheet: Sheet`"),
    ("a.parquet", "text\na\n", "not a readable Parquet"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_what_is_ambiguous_or_broken_is_refused_with_place_and_cause(read, name, content, message):
    with pytest.raises(TaskError, match=message):
        read(name, content, expected=["text"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "One"}, "`sheet` does not apply"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "no text encoding"),
        ({"decimal": ";"}, "`decimal` must be"),
        ({"header_row": 9}, "row 9.*empty"),
    ],
)
def test_a_bad_option_is_explained(read, options, message):
    with pytest.raises(TaskError, match=message):
        read("a.csv", SAVINGS["clean.csv"], **options)


@pytest.mark.parametrize(("value", "style"), [(1000, "#,##0"), (0.5, "# ?/?"), (5, '0 "kg"')])
def test_a_workbook_number_that_is_shown_otherwise_is_refused(read, value, style):
    def edit(sheet):
        sheet["B2"].number_format = style

    with pytest.raises(TaskError, match="shown in the format"):
        read("a.xlsx", as_xlsx([["item", "text"], ["x", value]], edit), expected=["item", "text"])


def test_workbook_cells_read_as_shown(read):
    styled = [(3.0, "General"), (0.1 + 0.2, "General"), (7, "000"), (2.5, "0.00"), (2.567, "0.0"), (0.07, "0%")]

    def edit(sheet):
        for row, (_, style) in enumerate(styled, 2):
            sheet.cell(row, 2).number_format = style
        sheet.merge_cells("A2:A7")

    rows = [["item", "text", "when"], *(["x", value, datetime.date(2024, 1, 2)] for value, _ in styled)]
    table = read("a.xlsx", as_xlsx(rows, edit), expected=["item", "text"])
    assert [row["text"] for row in table.rows] == ["3", "0.3", "007", "2.50", "2.567", "7%"]
    assert {(row["item"], row["when"]) for row in table.rows} == {("x", "2024-01-02")}


def test_a_formula_gives_its_saved_result(read):
    assert read("a.xlsx", with_xml(FORMULA, EMPTY_RESULT, b"<v>12</v>")).rows == [{"id": "1", "text": "12"}]


def test_the_sheet_is_the_named_one_or_the_only_one_that_fits(read):
    def add_notes(sheet):
        notes = sheet.parent.create_sheet("Notes", 0)
        notes["A1"], notes["A2"] = "note", "A pilot."

    book = as_xlsx(SHEET, add_notes)
    assert read("a.xlsx", book, expected=COLUMNS).rows == ROWS
    assert read("a.xlsx", book, sheet="notes").place(0) == "a.xlsx, sheet 'Notes', row 2"
    with pytest.raises(TaskError, match="'Notes', 'Sheet'"):
        read("a.xlsx", book, sheet="Items")


def test_parquet_numbers_read_as_written(read):
    schema = pyarrow.schema({"a": "float32", "b": "double", "c": pyarrow.list_(pyarrow.int8()), "d": "double"})
    table = read("a.parquet", as_parquet([{"a": 3.1, "b": 3.0, "c": [1, 2], "d": float("nan")}], schema))
    assert table.rows == [{"a": "3.1", "b": "3", "c": ("1", "2"), "d": ""}]


@pytest.mark.parametrize(
    "name", ["clean.csv", "unescaped.txt", "list.json", "lines.jsonl", "book.xlsx", "table.parquet"]
)
@pytest.mark.parametrize(("limit", "value"), [("STIMULI", 2), ("DATA_FILE_BYTES", 50), ("DATA_CELLS", 8)])
def test_limits_hold_for_every_format(read, monkeypatch, name, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TaskError, match="limit"):
        read(name, SAVINGS[name])


@pytest.mark.parametrize(("name", "row"), [("a.csv", "1,ab\n"), ("a.tsv", "1\tab\n"), ("a.jsonl", '{"a": 1}\n')])
def test_too_many_rows_are_refused_before_they_are_kept(read, monkeypatch, name, row):
    monkeypatch.setattr(limits, "STIMULI", 10_000)
    tracemalloc.start()
    try:
        with pytest.raises(TaskError, match="more than 10,000 rows"):
            read(name, row * 11_000)
        assert tracemalloc.get_traced_memory()[1] < 100 * 11_000
    finally:
        tracemalloc.stop()


def test_the_size_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(limits, "DATA_FILE_BYTES", 100_000)
    with pytest.raises(TaskError, match="when unpacked"):
        read("a.xlsx", as_xlsx([["text"], *([f"{n}" + "a" * 10_000] for n in range(20))]))
    with pytest.raises(TaskError, match="when unpacked"):
        read("a.parquet", as_parquet([{"text": "a" * 1_000}] * 200))


def test_memory_grows_in_proportion(read):
    def peak(count):
        content = as_csv([COLUMNS, *VALUES * count])
        tracemalloc.start()
        try:
            assert len(read("a.csv", content).rows) == 3 * count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3_000) < 12 * peak(300)


def numbers(cell, decimal):
    return parse_numbers(Table("a.csv", ("score",), [{"score": cell}], [7], decimal=decimal), 0, "score")


@pytest.mark.parametrize(
    ("cell", "decimal", "values"),
    [
        ("", None, ()),
        ("NA", None, ()),
        ("[]", None, ()),
        ("\N{MINUS SIGN}1e2", None, (-100,)),
        ("4,5", None, (4.5,)),
        ("1,234", ",", (1.234,)),
        ("1.234", None, (1.234,)),
        ("4.5", ",", (4.5,)),
        (("1", "", "2.5"), ".", (1, 2.5)),
        ("[4, NA, 2.5]", None, (4, 2.5)),
        ("[4,5,3]", ",", (4, 5, 3)),
        ("[4,5]", ".", (4, 5)),
        ("[4,5; 3]", ",", (4.5, 3)),
        ("[4. 5. 3.]", None, (4, 5, 3)),
    ],
)
def test_numbers(cell, decimal, values):
    assert numbers(cell, decimal) == values


@pytest.mark.parametrize(
    ("cell", "decimal"),
    [
        *((cell, None) for cell in ("good", "inf", "1e999", "1_000", "50%", "1,234", "4,5,3", "[1, [2]]", "[true]")),
        ("4,5", "."),
        ("1.234", ","),
        ("[4,5]", ","),
        ("[4,5, 3,5]", None),
    ],
)
def test_doubtful_numbers_are_refused(cell, decimal):
    with pytest.raises(TaskError, match=r"a\.csv, row 7, column 'score'"):
        numbers(cell, decimal)


def test_lists_are_parsed_and_never_run():
    assert parse_list(""" ['Hi. ', "It's me.", -2, None] """) == ("Hi.", "It's me.", "-2", "")
    assert parse_list('["a\\/b", 1.10, true]') == ("a/b", "1.10", "true")
    for text in ("Hi", "[laughs]", "[laughs] Hi [sighs]", "[len('a')]", "[1] + [2]", "[[1]]", "[" * 9999 + "]" * 9999):
        assert parse_list(text) is None


@pytest.fixture
def hub_folder(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    (tmp_path / "study").mkdir()
    return tmp_path / "study"


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "table.parquet"])
def test_a_hub_data_set_gives_the_same_table(hub_folder, name):
    content = SAVINGS[name]
    (hub_folder / f"test.{name.split('.')[1]}").write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_hub(str(hub_folder), config=None, split=None, revision=None)
    assert (table.rows, list(table.hashes)) == (ROWS, ["study:test"])


def test_a_hub_csv_with_declared_types_keeps_its_text(hub_folder):
    features = [{"name": "text", "dtype": "string"}, {"name": "score", "dtype": "float64"}]
    (hub_folder / "README.md").write_text(f"---\ndataset_info:\n  features: {json.dumps(features)}\n---\n")
    (hub_folder / "test.csv").write_text("text,score\nNone,NA\n007,2.5\n")
    assert read_hub(str(hub_folder)).rows == [{"text": "None", "score": ""}, {"text": "007", "score": "2.5"}]


def test_a_hub_split_must_be_clear(hub_folder):
    with pytest.raises(TaskError, match="Could not load"):
        read_hub(str(hub_folder))
    for split in ("train", "test"):
        (hub_folder / f"{split}.jsonl").write_text(json.dumps({"text": split}))
    assert read_hub(str(hub_folder), split="test").rows == [{"text": "test"}]
    with pytest.raises(TaskError, match="Set `split`"):
        read_hub(str(hub_folder))
    with pytest.raises(TaskError, match="Did you mean 'test'"):
        read_hub(str(hub_folder), split="tets")
