"""The script that makes the reference scores."""

import json
import runpy
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "reference_scores.py"


@pytest.fixture(scope="module")
def script():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.mark.downloads
@pytest.mark.slow
def test_one_item_agrees_with_the_reference(script, reference, published_data, tmp_path, monkeypatch):
    # Each header score takes some forty forward passes, so one has to do.
    monkeypatch.setitem(
        script.main.__globals__, "header_scores", lambda *given: islice(script.header_scores(*given), 1)
    )
    folder = tmp_path / "new"
    script.main([str(folder), "--data", str(published_data), "--items", "1"])
    assert list(tmp_path.iterdir()) == [folder]
    files = sorted(path.relative_to(folder) for path in folder.glob("*/*.csv"))
    assert files == sorted(path.relative_to(reference) for path in reference.glob("*/*.csv"))
    for file in files:
        records = script.read_csv(folder / file)
        assert len(records) == (16 if file.stem == "auxiliary" else 1)
        for record, expected in zip(records, script.read_csv(reference / file), strict=False):
            assert list(record) == list(expected)
            for column, text in record.items():
                if column in ("score", *script.MEASURES):
                    assert float(text) == pytest.approx(float(expected[column]), abs=1e-3)
                else:
                    assert text == expected[column]


def test_metrics_follow_from_the_reference_scores(script, reference, published_data):
    items, rated = script.read_published(published_data, None)
    assert script.all_metrics(reference, items, rated) == json.loads((reference / "metrics.json").read_text())


def test_a_run_that_fails_leaves_no_folder(script, published_data, tmp_path, monkeypatch):
    def fail(folder, items, rated):
        (folder / "distilgpt2").mkdir(parents=True)
        raise OSError("disk full")

    monkeypatch.setitem(script.main.__globals__, "write_reference", fail)
    with pytest.raises(OSError, match="disk full"):
        script.main([str(tmp_path / "new"), "--data", str(published_data)])
    assert list(tmp_path.iterdir()) == []
