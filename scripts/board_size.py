"""Time `rejoinder leaderboard build` on a large board: python scripts/board_size.py [ENTRIES]

Every entry is a complete standard run of made-up scores, and one more is corrupt. To keep the set-up short, each takes
its tasks from a few synthetic runs, in a combination of its own. Their figures are put in a cache first, as
after an earlier build.
"""

import gzip
import hashlib
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from rejoinder.leaderboard import as_jsonl, read_result, read_run
from rejoinder.leaderboard.runs.derived import todays_figures

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from synthetic_runs import make_run

SKILLS = (0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8)


def fill(board: Path, scratch: Path, entries: int) -> None:
    runs = [read_run(make_run(scratch / str(n), tasks="standard", skill=s, seed=n)) for n, s in enumerate(SKILLS)]
    results = [run.result.as_dict() for run in runs]
    names = list(results[0]["tasks"])
    plain = {(n, name): as_jsonl(run.lines[name]) for n, run in enumerate(runs) for name in names}
    packed = {part: gzip.compress(content) for part, content in plain.items()}
    # The four rejection tasks share sentences, so they have to come from one run.
    choices = [(a, b, c, c, c, c) for a, b, c in itertools.product(range(len(runs)), repeat=3)]
    if not 0 < entries <= len(choices):
        sys.exit(f"Choose from 1 to {len(choices)} entries.")
    for number, choice in enumerate(choices[:: len(choices) // entries][:entries]):
        parts, name = list(zip(choice, names, strict=True)), f"model-{number}"
        result = results[0] | {
            "model": results[0]["model"] | {"id": name, "commit": f"{number:040x}"},
            "tasks": {task: results[n]["tasks"][task] for n, task in parts},
            "items_sha256": hashlib.sha256(b"".join(plain[part] for part in parts)).hexdigest(),
        }
        (board / name).mkdir(parents=True)
        (board / name / "result.json").write_text(json.dumps(result, indent=1))
        (board / name / "entry.json").write_text(json.dumps({"format_version": 1, "name": name, "trained_on": {}}))
        (board / name / "items.jsonl.gz").write_bytes(b"".join(packed[part] for part in parts))
        written = read_result(board / name / "result.json")
        for n, task in parts:
            # They were derived from these very scores when the run was made.
            with patch("rejoinder.leaderboard.runs.figures.task_result", return_value=written.tasks[task]):
                todays_figures(written, runs[n].task(task), lambda _: [])
    (board / "corrupt").mkdir()


def main(entries: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        board, site = Path(folder, "board"), Path(folder, "site")
        os.environ["REJOINDER_CACHE_DIR"] = str(Path(folder, "cache"))
        fill(board, Path(folder), entries)
        start = time.perf_counter()
        command = [sys.executable, "-m", "rejoinder", "leaderboard", "build", f"--board={board}", f"--out={site}"]
        subprocess.run(command, check=False)
        wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        pages = len(list(site.glob("models/*.html")))
        if pages != entries:
            sys.exit(f"The site has {pages} model pages, not {entries}.")
    peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{entries} entries: {wall:.1f} s, of which {used.ru_utime + used.ru_stime:.1f} s on the CPU; {peak:.0f} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
