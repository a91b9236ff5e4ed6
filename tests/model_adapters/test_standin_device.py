"""No CPU tensor meets a device's, and no float64 reaches one. A real GPU's rounding and speed stay untried."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parents[1] / "support" / "on_standin_device.py"


@pytest.mark.slow
def test_scoring_and_training_on_another_device(tmp_path, dialogues):
    finished = subprocess.run([sys.executable, PROGRAM, tmp_path, dialogues], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-4000:]
    found = json.loads(finished.stdout.splitlines()[-1])
    mixed, too_wide = found["refusals"]
    assert "the same device" in mixed and "no float64" in too_wide
    assert {"causal, packed", "masked", "seq2seq", "cross-encoder", "embedding"} <= found["scoring"].keys()
    for name, (difference, operations) in found["scoring"].items():
        assert difference < 1e-3 and operations > 50, name
    assert len(found["training"]) == 4
    for name, (loss, operations) in found["training"].items():
        assert 0 < loss < 20 and operations > 50, name
