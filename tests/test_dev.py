"""dev.py, which sets up .venv. Nothing here installs a package."""

import ast
import importlib.util
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def dev(tmp_path, monkeypatch):
    """A copy, so that its .venv is not the project's."""
    for name in ("dev.py", "pyproject.toml", "constraints.txt"):
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    spec = importlib.util.spec_from_file_location("dev", tmp_path / "dev.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture
def calls(dev, monkeypatch):
    """The commands that would have been run."""
    calls = []
    monkeypatch.setattr(
        dev.subprocess, "call", lambda command, **_: calls.append(" ".join(map(str, command)))
    )
    return calls


def test_an_old_python_can_read_it_and_is_told_what_to_do(dev, monkeypatch):
    ast.parse((ROOT / "dev.py").read_text(), feature_version=(3, 8))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == ">={}.{}".format(*dev.OLDEST_PYTHON)
    monkeypatch.setattr(dev, "OLDEST_PYTHON", (3, 99))
    monkeypatch.setattr(sys, "argv", ["dev.py", "demo"])
    with pytest.raises(
        SystemExit, match=rf"needs Python 3\.99 or later, and this is 3\.{sys.version_info[1]}"
    ):
        dev.main()
    assert not dev.VENV.exists()


@pytest.mark.parametrize(("state", "remade"), [("sound", False), ("gone", True), ("old", True)])
def test_only_a_broken_venv_is_made_again(dev, calls, monkeypatch, state, remade):
    if state != "gone":
        monkeypatch.setattr(dev, "PYTHON", sys.executable)
    if state == "old":
        monkeypatch.setattr(dev, "OLDEST_PYTHON", (3, 99))
    pytest.importorskip("pip")
    dev.make_venv()
    assert any("venv --clear" in call for call in calls) == remade


def test_it_installs_again_only_when_the_requirements_change(dev, calls, monkeypatch):
    monkeypatch.setattr(dev, "works", lambda *_: True)
    dev.VENV.mkdir()
    dev.install("dev")
    dev.install("dev")
    assert len(calls) == 1 and calls[0].endswith(".[dev]")
    (dev.ROOT / "constraints.txt").write_text("torch==2.6.0\n")
    dev.install("dev")
    assert len(calls) == 2


def test_a_user_is_asked_before_gpu_libraries_are_installed(dev, monkeypatch):
    tried = []
    monkeypatch.setattr(dev, "works", lambda *words: tried.append(words[-2]))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: "")
    with pytest.raises(SystemExit):
        dev.install_cpu_torch()
    assert tried == ["--no-index", f"--index-url={dev.CPU_BUILDS}"]


@pytest.mark.parametrize("failing", ["ruff", "importlinter", "mypy", "pytest"])
def test_any_check_that_fails_fails_the_task(dev, monkeypatch, failing):
    monkeypatch.setattr(dev.os, "environ", {})
    monkeypatch.setattr(dev, "install", lambda _: None)
    monkeypatch.setattr(dev.subprocess, "call", lambda command, **_: 3 * (failing in command[2]))
    with pytest.raises(SystemExit, match="3"):
        dev.test()
