"""`prepare`: what a query is given, what comes of it, and what it may not do."""

import random
import socket
import warnings

import openpyxl
import psutil
import pytest

from rejoinder.tasks import Table, TaskError, limits, read_file
from rejoinder.tasks.definition.document import Mistake
from rejoinder.tasks.preparation import prepared
from rejoinder.tasks.preparation.database import Database, DuckDBError, QueryError
from rejoinder.tasks.preparation.inputs import load
from rejoinder.tasks.preparation.output import result_rows, run_query
from rejoinder.tasks.preparation.plan import check_query
from rejoinder.tasks.sources import parse_numbers

COLUMNS = ("who", "item", "rt")
TIMES = [("ann", "1", "90"), ("ann", "2", "1000"), ("bo", "1", "200"), ("bo", "2", ""), ("cy", "10", "310.5")]


def table_of(rows=TIMES, columns=COLUMNS, decimal="."):
    dicts = [dict(zip(columns, row, strict=True)) for row in rows]
    return Table("t.csv", columns, dicts, list(range(len(rows))), decimal=decimal)


def result(query, data=None, **tables):
    return [tuple(row.values()) for row in prepared(query, {"data": data or table_of(), **tables}).table.rows]


def test_cells_arrive_as_text_and_leave_as_text():
    query = """
        SELECT item, count(rt) AS "Known Times", avg(number(rt)), median(number(rt)) > 300, list(rt ORDER BY who)
        FROM data GROUP BY item;  -- a comment
    """
    table = prepared(query, {"data": table_of()}).table
    assert table.columns[:2] == ("item", "known_times")
    assert [tuple(row.values()) for row in table.rows] == [
        ("1", "2", "145", "false", ("90", "200")),
        ("2", "1", "1000", "true", ("1000", "")),
        ("10", "1", "310.5", "true", ("310.5",)),
    ]


def test_numbers_leave_without_the_noise_of_rounding():
    query = "SELECT 0.1::DOUBLE + 0.2::DOUBLE, 0 / 0, -(0::DOUBLE), 1e-30, 1603390891064::DOUBLE, [1 / 3, NULL]"
    assert result(query) == [("0.3", "", "0", "1e-30", "1603390891064", ("0.33333333333333", ""))]


def test_any_text_comes_through_unchanged():
    texts = ["007", "NA", "null", 'it\'s "so"', "a\nb", "猫 🙂", "'); DROP TABLE data; --", "a\0b", "1.0", "\\n"]
    data = table_of([(text, ("x", text)) for text in texts], ('o"dd?', "list"))
    assert sorted(result("FROM data", data)) == sorted((text, ("x", text)) for text in texts)


def test_ids_saved_with_decimals_still_match():
    other = table_of([("1.0", "a"), ("10.0", "b"), ("", "c")], ("item", "text"))
    assert result("SELECT DISTINCT item, text FROM data JOIN other USING (item)", other=other) == [
        ("1", "a"),
        ("10", "b"),
    ]


@pytest.mark.parametrize("decimal", [".", ",", None])
def test_number_reads_a_cell_as_a_rating_is_read(decimal):
    cells = ["4", "4.5", "4,5", "1,234", "1.234", "\N{MINUS SIGN}1e2", ".5", "NA", "", "x", "inf", "1_000", "5 ms"]
    data = table_of([(cell,) for cell in cells], ("x",), decimal)
    with Database() as database:
        load(database, {"data": data})
        for index, cell in enumerate(cells):
            query = f"SELECT number(x) FROM data WHERE rowid = {index}"
            try:
                expected = parse_numbers(data, index, "x")
            except TaskError:
                with pytest.raises(DuckDBError, match=cell):
                    database.value(query)
            else:
                assert database.value(query) == (expected[0] if expected else None)


def test_a_computed_number_is_not_taken_for_thousands_beside_decimal_commas():
    table = prepared("SELECT x, number(x) AS y FROM data", {"data": table_of([("1,234",)], ("x",), ",")}).table
    assert parse_numbers(table, 0, "x") == parse_numbers(table, 0, "y") == (1.234,)


def test_the_order_of_the_rows_changes_nothing():
    generator = random.Random(0)
    rows = [(f"p{n % 7}", str(n // 7), repr(generator.lognormvariate(0, 9))) for n in range(700)]
    query = """
        SELECT item, who, sum(number(rt)) OVER () AS total,
            (ln(number(rt)) - avg(ln(number(rt))) OVER own) / stddev(ln(number(rt))) OVER own AS z,
            lag(rt) OVER (PARTITION BY who ORDER BY number(item)) AS earlier
        FROM data WINDOW own AS (PARTITION BY who)
    """
    assert result(query, table_of(rows)) == result(query, table_of(generator.sample(rows, len(rows))))


ALLOWED = {
    "SELECT max(who), min(number(rt)) FROM data WHERE who > 'b'": [("cy", "200")],
    "SELECT who FROM data ORDER BY number(rt) DESC LIMIT 1": [("ann",)],
    "SELECT DISTINCT item FROM data ORDER BY item": [("1",), ("2",), ("10",)],
    "SELECT DISTINCT ON (who) who, rt FROM data WHERE who <> 'bo' ORDER BY who, number(rt)": [
        ("ann", "90"),
        ("cy", "310.5"),
    ],
    "PIVOT (FROM data WHERE who = 'ann') ON item IN ('1', '2') USING any_value(rt)": [("ann", "90", "1000")],
    "SELECT arg_max(rt, number(rt)), max(encode(rt)) FROM data": [("1000", "90")],
    "SELECT * REPLACE (number(rt) * 2 AS rt) FROM data WHERE who IN ('cy')": [("cy", "10", "621")],
    "SELECT who FROM data a WHERE number(rt) > (SELECT 1.5 * avg(number(rt)) FROM data b WHERE a.who = b.who)": [
        ("ann",)
    ],
}


@pytest.fixture
def ask():
    """Queries share one database here, which spares each the start of a process."""
    with Database() as database:
        contents = load(database, {"data": table_of()})

        def rows_of(query):
            check_query(database, query, contents)
            return [tuple(row.values()) for row in result_rows(database, run_query(database, query, ["data"]), ".")]

        yield rows_of


def test_a_sound_query_is_not_refused(ask):
    assert {query: ask(query) for query in ALLOWED} == ALLOWED


REFUSED = {
    "depends on the order": [
        "FROM data LIMIT 2",
        "SELECT who, any_value(rt) FROM data GROUP BY who",
        "SELECT who, first(number(rt)) FROM data GROUP BY who",
        "SELECT string_agg(item) FROM data",
        "SELECT item, who, row_number() OVER (ORDER BY who) FROM data",
        "SELECT sum(step) FROM (SELECT abs(number(item) - lag(number(item)) OVER ()) AS step FROM data)",
    ],
    "from run to run": [
        "FROM data WHERE random() < 0.999999",
        "FROM data USING SAMPLE 99%",
        "SELECT year(now())",
        "SELECT current_date",
    ],
    "1000 comes before 200": [
        "SELECT median(rt) FROM data",
        "FROM data WHERE rt BETWEEN '100' AND '3000'",
        "SELECT max(CASE WHEN who = 'ann' THEN rt END) FROM data",
        "SELECT rank() OVER (ORDER BY rt) FROM data",
        "SELECT list(who ORDER BY item, who) FROM data",
        "SELECT who, rt FROM data ORDER BY rt LIMIT 1",
        "SELECT DISTINCT ON (who) who, rt FROM data ORDER BY who, rt",
        "SELECT max(x) FROM data UNPIVOT (x FOR name IN (item, rt))",
        "SELECT a.who FROM data a JOIN data b ON a.rt < b.rt",
    ],
    "two columns are named 'rt'": [
        "SELECT *, upper(rt) AS rt FROM data",
        "WITH logged AS (SELECT *, ln(number(rt)) AS rt FROM data) SELECT rt FROM logged",
    ],
    "gives no rows": ["FROM data WHERE false"],
    "must be one SELECT": [
        "SELECT 1; SELECT 2",
        "-- nothing",
        "SET enable_external_access = true",
        "WITH gone AS (DELETE FROM data RETURNING *) FROM gone",
    ],
    "A PIVOT must list": ["PIVOT data ON item USING count(*)"],
    "reads only `data` and the `tables`": ["FROM duckdb_settings()"],
}


def test_a_query_that_would_mislead_is_refused(ask):
    for cause, queries in REFUSED.items():
        for query in queries:
            with pytest.raises(QueryError, match=cause):
                pytest.fail(f"{query} gave {ask(query)}")


def test_a_participant_who_is_not_there_is_named():
    with pytest.warns(UserWarning, match="no row has the who 'anne'"):
        result("FROM data WHERE who <> 'anne'")


STIMULI = table_of(
    [("1", "near", "The owl."), ("1", "far", "the owl."), ("2", "near", "A bat.")], ("id", "type", "text")
)
ANSWERS = table_of(
    [("ann", "1", "near", "5"), ("Ann", "1", "far", "2"), ("bo", "1", "Near", "3"), ("bo", "02", "near", "1")],
    ("who", "id", "type", "x"),
)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT id, avg(number(x)) FROM data JOIN answers USING (type, id) GROUP BY id", "not match"),
        ("SELECT x, text FROM answers LEFT JOIN (FROM data WHERE id = '1') USING (type)", "'Near' in the column type"),
        ("FROM answers WHERE id IN (SELECT id FROM data)", r"not match '02'.* number\(id\)"),
        ("FROM answers WHERE who NOT IN ('ann', 'bo')", "'Ann' in the column who does not match 'ann'"),
        ("FROM answers WHERE who <> 'Bo'", "'bo' in the column who does not match 'Bo'"),
        ("SELECT who FROM answers, (SELECT 'q_near' AS head) WHERE head = 'q_' || type", "'Near' in the column type"),
    ],
)
def test_rows_are_not_lost_to_another_spelling(query, cause):
    with pytest.raises(Mistake, match=cause):
        result(query, STIMULI, answers=ANSWERS)


def test_a_query_may_say_what_another_spelling_means():
    tidied = """
        WITH tidy AS (SELECT lower(who) AS who, id, lower(type) AS type, x FROM answers)
        SELECT text, x FROM data JOIN tidy ON number(data.id) = number(tidy.id) AND data.type = tidy.type
        WHERE who <> 'ann' AND text <> 'A bat.' AND encode(text) <> encode('the owl.')
    """
    assert result(tidied, STIMULI, answers=ANSWERS) == [("The owl.", "3")]


def test_a_repeated_row_is_named_if_it_counts():
    twice = table_of([*TIMES, TIMES[0]])
    with pytest.warns(UserWarning, match=r"t.csv has rows that repeat another in every cell \(1\)"):
        assert result("SELECT sum(number(rt)) FROM data WHERE who = 'ann'", twice) == [("1180",)]
    with warnings.catch_warnings(action="error"):
        once = "SELECT sum(number(rt)) FROM (SELECT DISTINCT * FROM data) AS data WHERE who = 'ann'"
        assert result(once, twice) == [("1090",)]


def test_no_file_extension_or_network_is_within_reach(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "other.csv").write_text("a\n1\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        reading = ["FROM 'other.csv'", "FROM read_text('other.csv')", "FROM glob('*')", f"FROM '{address}/a.csv'"]
        others = ["COPY (SELECT 1) TO 'new.csv'", "ATTACH 'new.db'", f"INSTALL httpfs FROM '{address}'"]
        others += ["LOAD 'other.duckdb_extension'", "SET enable_external_access = true"]
        # The database refuses these by itself, behind the check that a query is one SELECT.
        with Database() as database:
            for statement in reading + others:
                with pytest.raises(DuckDBError, match=r"disabled|locked|requires the extension|does not exist"):
                    database.rows(statement)
        for query in (reading[0], reading[-1], others[0]):
            with pytest.raises(Mistake, match=r"cannot use a file|one SELECT"):
                result(query)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert [path.name for path in tmp_path.iterdir()] == ["other.csv"]


@pytest.mark.parametrize(
    ("limit", "value", "query", "cause"),
    [
        ("QUERY_SECONDS", 1, "SELECT sum(range % 7) FROM range(1000000000000000)", "longer than the limit"),
        ("QUERY_SECONDS", 1, "SELECT levenshtein(repeat('a', 900000), repeat('b', 900000))", "longer than the limit"),
        ("QUERY_BYTES", 200_000_000, "SELECT length(repeat(who, 300000000)) FROM data", "more memory"),
        ("QUERY_BYTES", 200_000_000, "SELECT count(DISTINCT range) FROM range(1000000000)", "more memory"),
        ("STIMULI", 1_000, "FROM range(1000000000000)", "more than the limit of 1,000 rows"),
        ("PREPARED_BYTES", 1_000, "SELECT repeat(who, 100) FROM data", "1,000 bytes"),
    ],
)
def test_an_endless_or_huge_query_is_stopped(monkeypatch, limit, value, query, cause):
    monkeypatch.setattr(limits, limit, value)
    before = set(psutil.Process().children())
    with pytest.raises(Mistake, match=cause):
        result(query)
    assert set(psutil.Process().children()) <= before


def test_a_cell_that_cannot_be_read_matters_only_if_the_query_reads_it(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "q1", "q2"], ["a", 1, "=1+1"], ["b", 2, "=1+2"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    data = read_file(tmp_path / "a.xlsx")
    assert result("SELECT * EXCLUDE (q2) FROM data", data) == [("a", "1"), ("b", "2")]
    with pytest.raises(TaskError, match="row 2, column 'q2': the formula has no saved result"):
        result("FROM data UNPIVOT (x FOR q IN (COLUMNS('^q')))", data)
