"""The time that `prepare` takes, beside the time to read its tables. Run: python scripts/prepare_speed.py"""

import os
import random
import tempfile
from pathlib import Path

from tabulate import tabulate

from rejoinder.tasks import read_file
from rejoinder.tasks.preparation import prepared

SIZES = (50_000, 150_000, 500_000)
ITEMS = 500
QUERIES = {
    "averaging": """
        SELECT item, text, avg(ln(number(rt))) AS log_rt
        FROM data JOIN answers USING (item)
        WHERE participant NOT IN ('p3') AND number(rt) BETWEEN 200 AND 3000
        GROUP BY ALL
    """,
    "z-scores, every row kept": """
        SELECT item, text, participant,
            (number(rating) - avg(number(rating)) OVER own) / stddev(number(rating)) OVER own AS z
        FROM data JOIN answers USING (item)
        WINDOW own AS (PARTITION BY participant)
    """,
}


def write_study(folder: Path, rows: int) -> None:
    draw = random.Random(0).randint
    (folder / "data.csv").write_text("item,text\n" + "".join(f"{n},This is sentence {n}.\n" for n in range(ITEMS)))
    answers = (f"p{n // ITEMS},{n % ITEMS},{'ab'[n % 2]},{draw(1, 7)},{draw(100, 4000)}\n" for n in range(rows))
    (folder / "answers.csv").write_text("participant,item,list,rating,rt\n" + "".join(answers))


def cpu_seconds() -> float:
    """With those of DuckDB's process, which are counted once it has ended."""
    return sum(os.times()[:4])


def main() -> None:
    lines = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_study(Path(folder), size)
            start = cpu_seconds()
            tables = {name: read_file(Path(folder) / f"{name}.csv") for name in ("data", "answers")}
            reading = cpu_seconds() - start
        for name, query in QUERIES.items():
            start = cpu_seconds()
            prepared(query, tables)
            preparing = cpu_seconds() - start
            lines.append((name, size, reading, preparing, preparing / reading, 1e6 * preparing / size))
    heads = ("Query", "Raw rows", "Reading (CPU s)", "Preparing (CPU s)", "Ratio", "Microseconds a row")
    print(tabulate(sorted(lines), heads, floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
