"""Nothing that happens to the cache of compiled code stops a program or changes its answers."""

import ast
import errno
import os
import runpy
import subprocess
import sys
import threading
import time
from pathlib import Path

import numba
import pytest

import sparring
from sparring.compiled import cache, sources
from sparring.compiled.jit import is_compiling

PACKAGE = Path(sparring.__file__).parent
SOURCE = "from sparring.compiled.jit import kernel\n\n@kernel\ndef triple(x):\n    return 3 * x\n"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Defines and calls a kernel as a new process would. Gives whether it came from the cache."""
    monkeypatch.setenv("SPARRING_CACHE", str(tmp_path / "cache"))
    (tmp_path / "module.py").write_text(SOURCE)

    def call():
        triple = runpy.run_path(str(tmp_path / "module.py"), run_name=__name__)["triple"]
        assert triple(14) == 42
        return bool(triple.stats.cache_hits)

    return call


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_a_damaged_entry_is_compiled_again_and_mended(fresh, tmp_path):
    assert not fresh() and fresh()
    [entry] = (tmp_path / "cache").rglob("*.nbc")
    whole = entry.read_bytes()
    flipped = [flip(whole, at) for at in (0, 40, len(whole) // 2, len(whole) - 1)]
    for damaged in (b"", b"garbage", whole[:-1], bytes(len(whole)), *flipped):
        entry.write_bytes(damaged)
        assert not fresh() and fresh()
    entry.unlink()
    entry.mkdir()
    assert not fresh()


def test_a_cache_that_cannot_be_made_or_is_full_leaves_nothing_behind(fresh, tmp_path, monkeypatch):
    def full(_file):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "cache").touch()
    assert not fresh() and not fresh()
    (tmp_path / "cache").unlink()
    monkeypatch.setattr(os, "fsync", full)
    assert not fresh() and not fresh()
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["module.py"]


def test_processes_share_it_and_a_warm_one_never_starts_the_compiler(fresh, tmp_path):
    script = (
        "import sys, module; print(module.triple(14), module.triple(0.5), 'numba.np.linalg' in sys.modules)"
    )

    def start():
        path = os.pathsep.join([str(tmp_path), str(PACKAGE.parent)])
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE)

    assert {process.communicate()[0][:6] for process in [start(), start(), start()]} == {b"42 1.5"}
    assert start().communicate()[0].split() == [b"42", b"1.5", b"False"]


def test_pruning_keeps_what_was_used_last_and_touches_nothing_else(tmp_path):
    days_unused = {"a.nbc": 1, "b.nbc": 2, "c.nbc": 3, ".d.nbc.12.partial": 61, "notes.txt": 900}
    for name, days in days_unused.items():
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (0, time.time() - days * 86_400))
    cache.prune(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.nbc", "b.nbc", "c.nbc", "notes.txt"]
    cache.prune(tmp_path, most_bytes=250)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.nbc", "b.nbc", "notes.txt"]


def test_compiling_prunes_and_loading_counts_as_use(fresh, tmp_path):
    stale = tmp_path / "cache" / "kernels" / "stale.nbc"
    stale.parent.mkdir(parents=True)
    stale.touch()
    os.utime(stale, (0, 0))
    assert not fresh() and not stale.exists()
    [entry] = stale.parent.iterdir()
    os.utime(entry, (0, 0))
    assert fresh() and entry.stat().st_mtime > 0


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("from sparring.rules.calls import play", {"rules/calls.py"}),
        ("import sparring.rules.calls as calls", {"rules/calls.py"}),
        ("from sparring.games import game", {"games/__init__.py"}),
        (
            "from sparring.rules import (\n    batch,\n    calls,\n)",
            {"rules/__init__.py", "rules/batch.py", "rules/calls.py"},
        ),
        ("from . import calls", {"rules/__init__.py", "rules/calls.py"}),
        ("from ..compiled.jit import kernel", {"compiled/jit.py"}),
        ("import numpy", set()),
    ],
)
def test_the_key_follows_every_form_of_import(line, files):
    found = sources.imported_files(PACKAGE / "rules" / "perft.py", line)
    assert set(found) == {PACKAGE / name for name in files}


def test_no_module_hides_an_import_from_the_key():
    """Imports under `if` or `try` are not followed, which is safe only for type annotations."""
    for path in PACKAGE.rglob("*.py"):
        for block in ast.parse(path.read_bytes()).body:
            if isinstance(block, ast.If | ast.Try | ast.With) and "TYPE_CHECKING" not in ast.unparse(block):
                imports = [node for node in ast.walk(block) if isinstance(node, ast.Import | ast.ImportFrom)]
                assert not any("sparring" in ast.unparse(node) for node in imports), path


def test_an_edit_in_a_file_imported_at_second_hand_changes_the_key(tmp_path):
    keys = set()
    for number in range(2):
        (folder := tmp_path / str(number)).mkdir()
        for name, text in {"a": "from .b import x", "b": "from .c import x", "c": f"x = {number}"}.items():
            (folder / f"{name}.py").write_text(text)
        keys.add(sources.stamp(folder / "a.py"))
    assert len(keys) == 2


def test_any_thread_can_tell_that_another_is_compiling():
    answers = []

    def stub():
        pass

    @numba.extending.overload(stub)
    def ask_while_compiling():
        asker = threading.Thread(target=lambda: answers.append(is_compiling()))
        asker.start()
        asker.join()
        return lambda: None

    numba.njit(lambda: stub())()
    assert answers and all(answers) and not is_compiling()


def test_widths_and_entries_follow_the_processor_that_numba_compiles_for(fresh, tmp_path):
    script = "import module; from sparring.compiled.lanes import TILE; module.triple(14); print(TILE)"
    path = os.pathsep.join([str(tmp_path), str(PACKAGE.parent)])
    plain = {"PYTHONPATH": path, "NUMBA_CPU_NAME": "generic"}
    assert subprocess.check_output([sys.executable, "-c", script], env=os.environ | plain).strip() == b"16"
    runpy.run_path(str(tmp_path / "module.py"), run_name="module")["triple"](14)
    assert len(list((tmp_path / "cache").rglob("*.nbc"))) == 2


CALLERS = """
@kernel
def summed(x):
    return triple(1) + triple(2) + triple(x)

@kernel
def negated(x):
    return -triple(x)
"""


def test_a_kernel_that_others_call_is_compiled_once_and_python_can_still_call_it(fresh, tmp_path):
    (tmp_path / "module.py").write_text(SOURCE + CALLERS)
    for caller, expected, loaded in (("summed", 21, 0), ("negated", -12, 1)):
        module = runpy.run_path(str(tmp_path / "module.py"), run_name=__name__)
        assert module[caller](4) == expected
        twin = module["triple"].twin
        assert (len(twin.signatures), len(twin.stats.cache_hits)) == (1, loaded)
        assert module["triple"](14) == 42
