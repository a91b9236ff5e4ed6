"""Whole commands' time and memory: ten times the items, a fully cached run, and `--help`. Not for Windows."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from tabulate import tabulate


def measure(folder: str, *arguments: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "rejoinder", *arguments],
        cwd=folder,
        env=os.environ | {"REJOINDER_CACHE_DIR": folder},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"rejoinder {' '.join(arguments)} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="distilbert/distilgpt2")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as folder:
        runs = {
            "--help": measure(folder, "--help"),
            "run --limit 30 --no-cache": measure(folder, "run", model, "--limit", "30", "--no-cache"),
            "run --limit 300": measure(folder, "run", model, "--limit", "300"),
            "run, resuming from that": measure(folder, "run", model),
            "run, fully cached": measure(folder, "run", model),
        }
    rows = [(name, f"{seconds:.1f}", f"{memory:.0f}") for name, (seconds, memory) in runs.items()]
    print(tabulate(rows, ("Command", "Seconds", "Peak MB"), tablefmt="github"))


if __name__ == "__main__":
    main()
