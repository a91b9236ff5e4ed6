"""Sweeps, in one process and on a real Ray cluster on loopback."""

import csv
import gc
import os
import subprocess
import sys
import time
import weakref
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest
from tiny_models import GPT2, save_tiny

from rejoinder.leaderboard import read_run
from rejoinder.model_adapters import load_adapter
from rejoinder.sweeps.sweep import SweptModel, expand

pytestmark = pytest.mark.downloads

TASKS = ("--tasks", "bundled_target_preference,bundled_response_selection")


@pytest.fixture(scope="module")
def trainer_output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer")
    for step in (20, 100, 5):
        save_tiny(folder / f"checkpoint-{step}", seed=step)
    return folder


def table(folder):
    with (folder / "sweep.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_sweep_skips_what_is_done_and_outlives_a_failure(cli, trainer_output, tmp_path, monkeypatch):
    loaded = []

    def watched(*arguments):
        assert all(model() is None for model in loaded)
        adapter = load_adapter(*arguments)
        loaded.append(weakref.ref(adapter.model))
        return adapter

    monkeypatch.setattr("rejoinder.model_adapters.hf.provider.load_adapter", watched)
    monkeypatch.setenv("REJOINDER_CACHE_DIR", str(tmp_path / "cache"))
    broken = save_tiny(tmp_path / "broken")
    (broken / "model.safetensors").write_bytes(b"")
    gc.collect()
    first = cli("sweep", broken, "./absent", trainer_output, *TASKS, "--limit", 3, "--out", tmp_path / "out")
    assert first.code == 1 and "2 of 5 models failed" in first.err and len(loaded) == 3
    rows = table(tmp_path / "out")
    assert [row["step"] for row in rows if row["metric"] == "at_issue_no"] == ["5", "20", "100"]
    assert "Cannot load" in rows[0]["note"]

    monkeypatch.setenv("REJOINDER_CACHE_DIR", str(tmp_path / "another cache"))
    again = cli("sweep", trainer_output, *TASKS, "--limit", 3, "--out", tmp_path / "out")
    assert again.code == 0 and again.err.count("done already") == 3 and len(loaded) == 3
    assert "PARTIAL" in again.out
    assert [row["value"] for row in table(tmp_path / "out")] == [row["value"] for row in rows[2:]]
    for task in TASKS[1].split(","):
        assert "training step" in (tmp_path / "out" / "curves" / f"{task}.svg").read_text()


def test_revisions_and_their_steps():
    assert expand([GPT2], ["step1000", "main"]) == [f"{GPT2}@step1000", f"{GPT2}@main"]
    names = ["a/b@step1000", "a/b@stage1-step500-tokens3B", "out/checkpoint-20", "a/b@main", "a/step9/b"]
    assert [SweptModel(name).step for name in names] == [1000, 500, 20, None, None]
    others = ["a@step1M", "a@step500k", "a-step-50K-105b", "out/checkpoint-500/", "a@step25B", "a@step1.5M"]
    assert [SweptModel(name).step for name in others] == [1_000_000, 500_000, 50_000, 500, None, None]
    assert [SweptModel(name).series for name in names[:3]] == ["a/b", "a/b@stage1", "out"]


def on_ray(tmp_path, *arguments, kill_a_worker=False):
    cache = tmp_path / "worker cache"
    command = [sys.executable, "-m", "rejoinder", "sweep", *arguments, "--ray", "local", "--out", tmp_path / "ray"]
    # Ray takes the number of cores from here, so there are two workers on any machine.
    environment = os.environ | {"REJOINDER_CACHE_DIR": str(cache), "RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "GPU": 0}'}
    with (tmp_path / "log").open("w") as log:
        sweep = psutil.Popen(
            list(map(str, command)), env=environment, cwd=tmp_path, stdout=log, stderr=subprocess.STDOUT
        )
        try:
            while kill_a_worker:
                assert sweep.poll() is None, "the sweep ended before a worker could be killed"
                if any(path.stat().st_size > 2000 for path in cache.rglob("*.log")):
                    for worker in sweep.children(recursive=True):
                        if worker.status() != psutil.STATUS_ZOMBIE and worker.cmdline()[0].startswith("ray::_"):
                            worker.kill()
                            kill_a_worker = False
                            break
                time.sleep(0.05)
            assert sweep.wait(600) == 0, (tmp_path / "log").read_text()
        finally:
            if sweep.poll() is None:
                sweep.terminate()
    return (tmp_path / "log").read_text()


@pytest.mark.parametrize(("steps", "layout"), [((5, 20), "Workers: 2. Models: 2."), ((100,), "in 2 parts")])
@pytest.mark.slow
def test_ray_gives_the_serial_results_though_a_worker_is_killed(cli, trainer_output, tmp_path, steps, layout):
    arguments = (*(trainer_output / f"checkpoint-{step}" for step in steps), *TASKS, "--limit", 60)
    assert cli("sweep", *arguments, "--out", tmp_path / "serial").code == 0
    assert layout in on_ray(tmp_path, *arguments, kill_a_worker=True)
    folders = {row["run"] for row in table(tmp_path / "serial")}
    assert folders == {row["run"] for row in table(tmp_path / "ray")} and len(folders) == len(steps)
    for folder in folders:
        serial, parallel = (read_run(tmp_path / side / folder) for side in ("serial", "ray"))
        for task in map(serial.task, serial.result.tasks):
            expected = [record["score"] for record in serial.records(task)]
            assert [record["score"] for record in parallel.records(task)] == pytest.approx(expected, abs=1e-3)
            headlines = [run.result.tasks[task.name].metrics[task.headline] for run in (serial, parallel)]
            assert headlines[0] == headlines[1]


def test_a_worker_without_gpus_uses_the_cpu_though_ray_hides_none(cli, trainer_output, tmp_path, monkeypatch):
    def remote(**resources):
        return lambda work: SimpleNamespace(remote=lambda *arguments: outcomes.append(work(*arguments)))

    outcomes = []
    in_this_process = Mock(remote=remote, put=lambda sweep: sweep, get=lambda _: outcomes[-1])
    in_this_process.cluster_resources.return_value = {"CPU": 1, "GPU": 1}
    in_this_process.wait.return_value = ([None], [])
    monkeypatch.setattr("rejoinder.sweeps.on_ray.OnRay._connect", lambda self: in_this_process)
    monkeypatch.setattr("torch.set_num_threads", lambda threads: None)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    arguments = (*TASKS, "--limit", 1, "--ray", "local", "--worker-gpus", 0, "--out", tmp_path)
    assert cli("sweep", trainer_output / "checkpoint-5", *arguments).code == 0
    assert (outcomes[0].result.model.device, os.environ["CUDA_VISIBLE_DEVICES"]) == ("cpu", "")
