"""Time and memory to load a task of 10,000 stimuli and one of 100,000. Run: python scripts/task_size.py"""

import csv
import platform
import tempfile
import time
import tracemalloc
from pathlib import Path

from tabulate import tabulate

from rejoinder.tasks import generate_items, load_task

SIZES = (10_000, 100_000)
CONDITIONS = 4


def write_task(folder: Path, stimuli: int) -> Path:
    """target_preference, a 2x2 with three metrics and six breakdowns, on a CSV whose rows all differ."""
    rows = generate_items().rows
    with (folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for number in range(stimuli // CONDITIONS):
            writer.writerow(rows[number % len(rows)] | {"id": str(number), "name1": f"Speaker {number}"})
    (path := folder / "large.yaml").write_text("extends: target_preference\ndata: items.csv\n", encoding="utf-8")
    return path


def measure(path: Path) -> tuple[int, float, float]:
    """Stimuli, CPU seconds and peak megabytes. Tracing slows loading, so memory has a pass of its own."""
    start = time.process_time()
    stimuli = len(load_task(path).stimuli)
    seconds = time.process_time() - start
    tracemalloc.start()
    load_task(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return stimuli, seconds, peak / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        load_task(write_task(Path(folder), 100))  # One-time costs would flatter the ratio.
        small, large = (measure(write_task(Path(folder), size)) for size in SIZES)
    ratio = [after / before for before, after in zip(small, large, strict=True)]
    rows = [("small", *small), ("large", *large), ("ratio", *ratio)]
    print(tabulate(rows, ("", "Stimuli", "CPU seconds", "Peak MB"), floatfmt=("", ",.0f", ".2f", ".1f")))
    print(f"Python {platform.python_version()} on {platform.machine()}")


if __name__ == "__main__":
    main()
