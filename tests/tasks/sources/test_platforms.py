"""Raw exports of PCIbex and Qualtrics."""

import csv
import io

import openpyxl
import pytest

from rejoinder.tasks import TaskError, load_task, read_file

PCIBEX = """#
# Results on a Monday
#
# Columns below this comment are as follows:
# 1. Results reception time.
# 2. Value.
# 3. Comments.
10,Start,NULL
# 3. Sentence.
# 4. Comments.
10,5,"Well%2C 100%25 or 5%20" she said%0Aagain,NULL
# 3. Comments.
10,End,late

# Columns below this comment are as follows:
# 1. Results reception time.
# 2. Sentence.
11,#1
# The lines below this comment are in groups of 2.
# The formats of the lines in each of these groups are as follows:
#
# Line 1:
#     Col. 1: Results reception time.
#     Col. 2: Sentence.
# Line 2:
#     Col. 1: Results reception time.
#     Col. 2: Value.
12,One.
12,1
12,Two.
12,2
"""


@pytest.mark.parametrize(("name", "line_end"), [("results.csv", "\n"), ("results", "\r\n")])
def test_pcibex_columns_change_from_block_to_block(tmp_path, name, line_end):
    (tmp_path / name).write_text(PCIBEX, newline=line_end)
    table = read_file(tmp_path / name, format="pcibex")
    assert table.columns == ("results_reception_time", "value", "comments", "sentence")
    assert [tuple(row.values()) for row in table.rows] == [
        ("10", "Start", "", ""),
        ("10", "5", "", '"Well, 100% or 5%20" she said\nagain'),
        ("10", "End", "late", ""),
        ("11", "", "", "#1"),
        ("12", "", "", "One."),
        ("12", "1", "", ""),
        ("12", "", "", "Two."),
        ("12", "2", "", ""),
    ]
    assert table.place(1) == f"{name}, row 11"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (PCIBEX, {}, "format: pcibex"),
        (PCIBEX.replace("11,#1", "11,Oh, no"), {"format": "pcibex"}, "row 18: the row has 3 cell.*name 2 columns"),
        ("a,b\n1,2\n", {"format": "pcibex"}, "row 1: .*name 0 columns"),
        ("# Results\n", {"format": "pcibex"}, "no results"),
        ("ResponseId,Q1\nR_a,5\nR_b,4\n", {"format": "qualtrics"}, "row 2: this is not the row of questions"),
    ],
)
def test_a_file_of_another_format_is_refused(tmp_path, content, options, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(TaskError, match=message):
        read_file(tmp_path / "a.csv", **options)


QUALTRICS = [
    ["ResponseId", "Finished", "Q1"],
    ["Response ID", "Finished", "Read this:\n\nNow, go on"],
    ['{"ImportId":"_recordId"}', '{"ImportId":"finished"}', '{"ImportId":"QID1"}'],
    ["R_a", "1", "Tea."],
    ["R_b", "1", ""],
]


def as_text(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def test_qualtrics_in_each_of_its_savings(tmp_path):
    (tmp_path / "a.csv").write_text(as_text(QUALTRICS), newline="")
    (tmp_path / "a.tsv").write_text(as_text(QUALTRICS, delimiter="\t"), encoding="utf-16", newline="")
    book = openpyxl.Workbook()
    for row in (*QUALTRICS[:2], *QUALTRICS[3:]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    for name, options in (("a.csv", {}), ("a.tsv", {"encoding": "utf-16"}), ("a.xlsx", {})):
        table = read_file(tmp_path / name, format="qualtrics", **options)
        assert [list(row.values()) for row in table.rows] == QUALTRICS[3:]


def test_the_header_rows_of_qualtrics_are_never_taken_for_answers(tmp_path):
    (tmp_path / "a.csv").write_text(as_text(QUALTRICS[:4]), newline="")

    def load(keys):
        task = "data: a.csv\ntext: '{{q1}} {{x}}'\nconditions: {x: [a, b]}\nscore: sentence_total\n"
        (tmp_path / "a.yaml").write_text(f"{task}metrics: {{m: {{holds: a > b}}}}\n{keys}")
        return load_task(tmp_path / "a.yaml")

    for keys in ("", "prepare: FROM data"):
        with pytest.raises(TaskError, match="format: qualtrics"):
            load(keys)
    assert [stimulus.text for stimulus in load("where: {finished: 1}").stimuli] == ["Tea. a", "Tea. b"]
