"""Whatever goes wrong, there is no wrong or half-written result, and finished scores are kept."""

import errno
import json
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from counting_model import Counting

import rejoinder
from rejoinder.leaderboard import ResultError, read_run

HERE = Path(__file__).parent
WITH_THESE_TESTS = {"PYTHONPATH": os.pathsep.join([str(HERE), str(HERE.parent / "support")])}
SETTINGS = {"tasks": "bundled_target_preference", "limit": 50, "progress": False}


def items_of(model, **settings):
    return rejoinder.evaluate(model, **SETTINGS, **settings)["items_sha256"]


@pytest.fixture
def clean(fresh_cache):
    return items_of(Counting(), cache=False)


def test_a_killed_run_resumes_where_it_stopped(clean, tmp_path):
    script = (
        "import os, signal, test_failures as t\n"
        "t.items_of(t.Counting(lambda asked: len(asked) >= 128 and os.kill(os.getpid(), signal.SIGKILL)), "
        f"out={str(tmp_path / 'run')!r})"
    )
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | WITH_THESE_TESTS).returncode == -9
    assert not list((tmp_path / "run").iterdir())
    resumed, repeated = Counting(), Counting()
    assert items_of(resumed) == items_of(repeated) == clean
    assert (len(resumed.asked), len(repeated.asked)) == (200 - 128, 0)


def test_no_cache_neither_reads_nor_writes(clean, fresh_cache):
    assert not fresh_cache.exists()
    items_of(Counting())
    items_of(model := Counting(), cache=False)
    assert len(model.asked) == 200


@pytest.mark.parametrize("seed", range(5))
def test_a_damaged_cache_costs_only_the_damaged_scores(clean, fresh_cache, seed):
    items_of(Counting())
    for file in fresh_cache.rglob("*.log"):
        content, chance = bytearray(file.read_bytes()), random.Random(seed)
        for position in chance.sample(range(len(content)), 20):
            content[position] = chance.choice(b"0123456789\n\x00\xff")
        file.write_bytes(content[:-7])
    assert items_of(model := Counting()) == clean
    assert 0 < len(model.asked) <= 41


def test_two_runs_share_a_cache(clean):
    in_step = Barrier(2, timeout=60)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(items_of, [Counting(lambda asked: in_step.wait()) for _ in range(2)])) == [clean, clean]
    assert items_of(model := Counting()) == clean and not model.asked


def test_a_full_disk_keeps_the_earlier_result_and_the_finished_scores(clean, tmp_path):
    rejoinder.evaluate(Counting(), **SETTINGS | {"limit": 2}, cache=False, out=tmp_path / "run")
    before = {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir()}
    # With files capped at 10 kB, real writes fail part of the way through.
    script = (
        "import resource, test_failures as t\nresource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))\n"
        f"t.items_of(t.Counting(), out={str(tmp_path / 'run')!r})"
    )
    run = subprocess.run(
        [sys.executable, "-B", "-c", script], env=os.environ | WITH_THESE_TESTS, capture_output=True, text=True
    )
    assert "Cannot write to the score cache" in run.stderr and os.strerror(errno.EFBIG) in run.stderr.splitlines()[-1]
    assert {path.name: path.read_bytes() for path in (tmp_path / "run").iterdir()} == before
    assert items_of(model := Counting()) == clean and 0 < len(model.asked) < 120


@pytest.mark.parametrize("renames", range(6))
def test_a_stop_between_any_two_renames_leaves_no_mismatched_result(clean, tmp_path, monkeypatch, renames):
    folder = tmp_path / "run"
    rejoinder.evaluate(Counting(), **SETTINGS | {"limit": 2}, out=folder)
    earlier, left, rename = read_run(folder).items, [renames], Path.replace

    def stopping(source, target):
        left[0] -= 1
        if left[0] < 0:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", stopping)
    with pytest.raises(KeyboardInterrupt), pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *args, **kwargs: None)
        items_of(Counting(), out=folder)
    if (folder / "result.json").exists():
        assert read_run(folder).items == earlier
    else:
        with pytest.raises(ResultError):
            read_run(folder)
    assert [json.loads(path.read_text())["limit"] for path in folder.rglob("result.json")] == [2]
    assert earlier in [path.read_bytes() for path in folder.rglob("items.jsonl")]
