"""What Windows and macOS do differently. Elsewhere, their behaviour is imitated."""

import errno
import mimetypes
import os
import shlex
import string
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_training import SMALL, assert_whole, same_weights

import sparring
from sparring import files
from sparring.shells import quoted
from sparring.web.server import serving

only_on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


class Reader:
    """Holds files open, as an antivirus or a sync client does."""

    def __init__(self):
        self.files = {}

    def hold(self, *paths):
        self.files |= {path: path.open("rb") for path in paths if path not in self.files}

    def hold_run(self, status):
        self.hold(*(path for path in status.folder.rglob("[!.]*") if path.is_file()))

    def let_go(self):
        while self.files:
            self.files.popitem()[1].close()


@pytest.fixture
def reader(monkeypatch):
    reader = Reader()

    def refusing(change):
        def changed(*paths, **options):
            if reader.files.keys() & set(paths):
                raise PermissionError(errno.EACCES, "Access is denied")
            return change(*paths, **options)

        return changed

    if os.name != "nt":
        monkeypatch.setattr(files, "ON_WINDOWS", True)
        monkeypatch.setattr(Path, "replace", refusing(Path.replace))
        monkeypatch.setattr(Path, "unlink", refusing(Path.unlink))
    yield reader
    reader.let_go()


def test_a_write_waits_for_a_brief_reader_and_names_a_file_that_stays_open(tmp_path, reader, monkeypatch):
    path = tmp_path / "file"
    path.write_text("old")
    reader.hold(path)
    monkeypatch.setattr(files, "PAUSES", (0.01,) * 3000)
    threading.Timer(0.02, reader.let_go).start()
    files.write_atomically(path, "new")
    reader.hold(path)
    monkeypatch.setattr(files, "PAUSES", (0,))
    with pytest.raises(OSError, match="Another program has this open") as refusal:
        files.write_atomically(path, "newer")
    assert refusal.value.filename == str(path)
    assert path.read_text() == "new" and list(tmp_path.iterdir()) == [path]


def test_a_run_whose_every_file_is_held_open_loses_nothing(tmp_path, reader, monkeypatch):
    monkeypatch.setattr(files, "PAUSES", (0,))
    monkeypatch.setattr("sparring.training.writer.MOST_SNAPSHOTS", 2)
    run = tmp_path / "run"
    first = sparring.train(SMALL, steps=30_000, save_seconds=1e-9, out=run, progress=reader.hold_run)
    assert any("agent.safetensors open" in note for note in first.notes)

    seen = []
    second = sparring.resume(run, steps=first.steps + 1, progress=seen.append)
    assert [status.steps for status in seen] == [second.steps]  # One round, so it went on from the very end.
    assert any("config.toml open" in note for note in second.notes)

    reader.let_go()
    assert not sparring.resume(run).notes
    assert {path.name for path in run.glob("*.safetensors")} == {"agent.safetensors", "resume.safetensors"}
    sparring.train(SMALL, steps=second.steps, out=tmp_path / "whole")
    assert same_weights(run, tmp_path / "whole")


def test_a_folder_that_a_file_manager_has_looked_at_is_still_empty(tmp_path):
    for name in (".DS_Store", "._runs", "Thumbs.db", "desktop.ini"):
        (tmp_path / name).write_bytes(b"\0")
    sparring.train(SMALL, steps=100, out=tmp_path)
    assert_whole(tmp_path)


@pytest.mark.parametrize(
    ("path", "written"),
    [
        (r"runs\c4", "runs/c4"),
        (r"C:\Users\Zoë\run", "C:/Users/Zoë/run"),
        ("my runs\\", '"my runs/"'),
        ("a&b's;c,d", '"a&b\'s;c,d"'),
        ("$(it's)", "'$(it''s)'"),
    ],
)
def test_a_path_is_quoted_for_windows_shells(monkeypatch, path, written):
    monkeypatch.setattr(files, "ON_WINDOWS", True)
    assert quoted(path) == written


@given(st.text(min_size=1))
def test_a_posix_shell_reads_a_quoted_path_back(path):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(files, "ON_WINDOWS", False)
        assert shlex.split(quoted(path)) == [path]


@only_on_windows
def test_cmd_reads_a_quoted_path_back():
    program = f'"{sys.executable}" -c "import sys; print(sys.argv[1:])"'
    paths = [r"runs\c4", "my runs", "a&b's (1)"]
    read = subprocess.check_output(f"{program} {' '.join(map(quoted, paths))}", shell=True, text=True)
    assert read.strip() == str(["runs/c4", "my runs", "a&b's (1)"])


@only_on_windows
def test_a_path_on_an_absent_drive_is_refused(command):
    drive = next(f"{letter}:\\" for letter in string.ascii_uppercase[3:] if not Path(f"{letter}:\\").exists())
    with pytest.raises(sparring.UserError, match="Cannot write"):
        files.fresh_path(drive + "games.txt")
    status, _, error = command("train", SMALL, "--steps", 100, "--out", drive + "run")
    assert status == 2 and drive in error


@only_on_windows
def test_redirected_output_spells_any_name():
    error = subprocess.run(
        [sys.executable, "-m", "sparring", "settings", "囲碁"],
        capture_output=True,
        env=os.environ | {"PYTHONUTF8": "0"},
    ).stderr
    assert "囲碁" in error.decode()


# CtrlRoutine is what Windows starts in a process whose console is closed. It ends the process afterwards.
CLOSE_THE_CONSOLE = f"""
import ctypes, os, sys, threading, sparring
def close():
    ctypes.windll.kernelbase.CtrlRoutine(2)
    os._exit(0)
closing = threading.Thread(target=close)
def progress(status):
    if not closing.ident:
        closing.start()
sparring.train({SMALL!r}, minutes=10, save_seconds=600, out=sys.argv[1], progress=progress)
"""


@only_on_windows
def test_closing_the_console_saves(tmp_path):
    subprocess.run([sys.executable, "-c", CLOSE_THE_CONSOLE, tmp_path], timeout=300, check=False)
    logged = sparring.open_run(tmp_path).metrics()[-1]["steps"]
    assert sparring.resume(tmp_path, steps=1).steps == logged > 1
    assert sparring.open_run(tmp_path).metrics()[-1]["steps"] == logged


def test_content_types_do_not_come_from_the_system(tmp_path):
    expected = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    for suffix in expected:
        mimetypes.add_type("text/plain", suffix)
    page = Path(sparring.__file__).parent / "web" / "page"
    with serving(tmp_path) as address:
        for suffix, content_type in expected.items():
            name = next(page.rglob(f"*{suffix}")).relative_to(page).as_posix()
            assert httpx.get(address + name, trust_env=False).headers["content-type"].startswith(content_type)
