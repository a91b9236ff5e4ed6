"""A build replaces what a build wrote, and keeps the rest."""

import warnings

import pytest

from rejoinder.leaderboard.site.writing import write_site


def texts_in(folder):
    return sorted(path.read_text() for path in folder.rglob("*.html"))


def test_a_build_replaces_its_own_pages_silently(tmp_path):
    write_site(tmp_path, {"index.html": "old index", "models/gone.html": "old model", "rankings/gone.html": "old"})
    with warnings.catch_warnings(action="error"):
        write_site(tmp_path, {"index.html": "new index"})
    assert texts_in(tmp_path) == ["new index"]


def test_a_build_keeps_pages_that_were_edited_or_added(tmp_path):
    write_site(tmp_path, {"index.html": "old index", "tasks/a.html": "old task"})
    (tmp_path / "index.html").write_text("my index")
    (tmp_path / "tasks" / "notes.html").write_text("my notes")
    with pytest.warns(UserWarning, match="kept as"):
        write_site(tmp_path, {"index.html": "new index"})
    assert texts_in(tmp_path) == ["my index", "my notes", "new index"]
    assert (tmp_path / "index.html").read_text() == "new index"
