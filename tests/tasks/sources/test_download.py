"""Downloads, against a loopback server and a manifest of made-up files."""

import io
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import formatdate
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from rejoinder.tasks.errors import TaskError
from rejoinder.tasks.sources import fetch, load_named
from rejoinder.tasks.sources.published import download, manifest

FILES = {"swda/test/1.txt": b"A|Hello.|x\nB|Hi.|x\n"} | {
    f"swda/train/{number}.txt": f"A|Line {number}.|x\n".encode() for number in range(10, 40)
}
NOW = 1_800_000_000
SINGLE = "/owner/repo/abc/data/swda/test/1.txt"
ARCHIVE = "/owner/repo/archive/abc.tar.gz"


def archive_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"repo-abc/data/{path}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def host(tmp_path, monkeypatch):
    state = SimpleNamespace(
        pages={SINGLE: FILES["swda/test/1.txt"], ARCHIVE: archive_of(FILES)},
        requests=[],
        refusals=[],
        pauses=[],
        before_answer=lambda: None,
        cached=tmp_path / "cache/data/swda/test/1.txt",
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            state.before_answer()
            if state.refusals:
                status, headers = state.refusals.pop(0)
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                return
            self.send_response(200 if self.path in state.pages else 404)
            self.end_headers()
            with suppress(ConnectionError):  # The client may have given up.
                self.wfile.write(state.pages.get(self.path, b""))

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    state.url = f"http://127.0.0.1:{server.server_port}"
    entries = [
        manifest.PublishedFile(path, sha256(content).hexdigest(), "owner/repo", "abc", f"data/{path}")
        for path, content in FILES.items()
    ]
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=state.pauses.append, time=lambda: NOW))
    monkeypatch.setattr(manifest, "_manifest", lambda: entries)
    monkeypatch.setattr(manifest, "FILE_HOST", state.url)
    monkeypatch.setattr(manifest, "ARCHIVE_HOST", state.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("REJOINDER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("REJOINDER_DATA_DIR", str(tmp_path / "own"))
    yield state
    server.shutdown()
    server.server_close()


def texts(name="swda/test"):
    return [row["text"] for row in load_named(name).rows]


def put_own(tmp_path, content):
    path = tmp_path / "own/swda/test/1.txt"
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    return path


def test_a_file_is_downloaded_once_and_again_if_damaged(host, tmp_path):
    assert texts() == texts() == ["Hello.", "Hi."]
    assert host.requests == [SINGLE]
    host.cached.write_bytes(b"A|Changed.|x\n")
    assert texts() == ["Hello.", "Hi."]
    assert host.requests == [SINGLE, SINGLE]
    assert files_in(tmp_path) == {"cache/data/swda/test/1.txt"}


def test_the_users_folder_comes_first(host, tmp_path):
    put_own(tmp_path, FILES["swda/test/1.txt"])
    assert texts() == ["Hello.", "Hi."]
    assert host.requests == []


def test_a_wrong_file_in_the_users_folder_is_named_and_left_alone(host, tmp_path):
    path = put_own(tmp_path, b"edited")
    with pytest.raises(TaskError, match="not the published file") as error:
        texts()
    assert str(path) in str(error.value)
    assert path.read_bytes() == b"edited"


@pytest.mark.parametrize(("pages", "cause"), [({}, "answered 404"), ({SINGLE: b"<html>Sign in"}, "wrong SHA-256")])
def test_a_failed_download_gives_the_url_the_place_and_the_way_out(host, tmp_path, pages, cause):
    host.pages = pages
    with pytest.raises(TaskError) as error:
        texts()
    for part in (cause, host.url + SINGLE, str(host.cached), "--suite bundled"):
        assert part in str(error.value)
    assert files_in(tmp_path) == set() and host.pauses == []


@pytest.mark.parametrize(
    ("refusals", "pauses"),
    [
        ([(429, {"Retry-After": "7"})], [7]),
        ([(503, {"Retry-After": formatdate(NOW + 40, usegmt=True)})], [40]),
        ([(429, {"Retry-After": "3600"})], [120]),
        ([(408, {}), (500, {}), (502, {}), (504, {}), (429, {})], [1, 2, 4, 8]),
    ],
    ids=["seconds", "date", "too long", "back-off"],
)
@pytest.mark.parametrize(("name", "rows"), [("swda/test", 2), ("swda/train", 30)])
def test_a_failure_that_may_pass_is_retried(host, refusals, pauses, name, rows):
    host.refusals = list(refusals)
    assert len(texts(name)) == rows
    assert host.pauses == pauses and len(host.requests) == len(refusals) + 1


def test_a_server_that_stays_busy_is_given_up(host):
    host.refusals = [(429, {})] * 10
    with pytest.raises(TaskError, match="answered 429"):
        texts()
    assert len(host.requests) == 6


def test_a_download_that_is_cut_off_is_not_saved(host, tmp_path):
    host.refusals = [(200, {"Content-Length": "500"})]
    with pytest.raises(TaskError, match="the connection failed"):
        texts()
    assert files_in(tmp_path) == set()


def test_a_silent_server_times_out(host, monkeypatch):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.1)
    done = threading.Event()
    host.before_answer = lambda: done.wait(5)
    with pytest.raises(TaskError, match="the connection failed"):
        texts()
    done.set()


def test_many_files_come_in_one_archive_and_only_they_are_saved(host, tmp_path):
    host.pages[ARCHIVE] = archive_of({"../../../stray.txt": b"x", "README": b"x"} | FILES)
    assert texts("swda/train") == [f"Line {number}." for number in range(10, 40)]
    assert host.requests == [ARCHIVE]
    assert files_in(tmp_path) == {f"cache/data/{path}" for path in FILES if "train" in path}


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (archive_of(FILES | {"swda/train/12.txt": b"A|Changed.|x\n"}), "12.txt is missing or has the wrong SHA-256"),
        (archive_of(FILES)[:300], "damaged"),
        (b"<html>Sign in", "damaged"),
    ],
    ids=["changed member", "cut short", "not an archive"],
)
def test_a_bad_archive_is_refused(host, archive, cause):
    host.pages[ARCHIVE] = archive
    with pytest.raises(TaskError, match=cause):
        texts("swda/train")


def test_two_downloads_at_once_both_succeed(host, tmp_path):
    host.before_answer = threading.Barrier(2, timeout=10).wait
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(texts, ["swda/test"] * 2)) == [["Hello.", "Hi."]] * 2
    assert files_in(tmp_path) == {"cache/data/swda/test/1.txt"}


def test_fetch_copies_what_is_local_and_downloads_the_rest(host, tmp_path):
    texts()
    paths = fetch(tmp_path / "node", ["swda/test", "swda/train"])
    assert {path.relative_to(tmp_path / "node").as_posix(): path.read_bytes() for path in paths} == FILES
    assert host.requests == [SINGLE, ARCHIVE]


def test_fetch_repairs_the_folder_in_use(host, tmp_path):
    path = put_own(tmp_path, b"edited")
    fetch(tmp_path / "own", ["swda/test"])
    assert path.read_bytes() == FILES["swda/test/1.txt"]


def test_a_cache_that_cannot_be_written_is_explained(host, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    with pytest.raises(TaskError, match="Set REJOINDER_CACHE_DIR"):
        texts()
