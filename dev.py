"""Set up .venv, then run a task in it. It needs only Python, on Linux, macOS or Windows.

demo        train Connect 4 for 5 minutes, and print its grade
test        run ruff, mypy, lint-imports and pytest
install     only set up .venv
docs        build the documentation as a site
benchmarks  measure the figures of docs/benchmarks.md
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# This file must also parse on an old Python, so as to tell its user to get a newer one.
OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"
PIP_INSTALL = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check")
IN_PARALLEL = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder")


def run(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, *arguments], cwd=ROOT):
        sys.exit(status)


def works(*arguments: str) -> bool:
    try:
        return subprocess.run([PYTHON, *arguments], cwd=ROOT, capture_output=True).returncode == 0
    except OSError:
        return False


def make_venv() -> None:
    """One that is too old, or whose Python or pip has gone, is made again."""
    if not works("-c", f"import pip, sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"):
        print(f"Making {VENV}", flush=True)
        if subprocess.call([sys.executable, "-m", "venv", "--clear", VENV]):
            sys.exit(f"{sys.executable} could not make {VENV}.")


def install_cpu_torch() -> None:
    """On Linux, PyPI's PyTorch brings gigabytes of GPU libraries. A build that is already at hand is kept."""
    torch = re.findall(r"^torch==[\d.]+", (ROOT / "constraints.txt").read_text(), re.MULTILINE)[0]
    for source in ("--no-index", f"--index-url={CPU_BUILDS}"):
        if works(*PIP_INSTALL, "--no-deps", source, torch):
            return
    print(f"PyTorch's CPU build could not be had from {CPU_BUILDS}. PyPI's takes several GB.", flush=True)
    if sys.stdin.isatty() and input("Install that instead? [y/N] ").strip().lower() not in ("y", "yes"):
        sys.exit(1)


def install(extra: str = "") -> None:
    make_venv()
    inputs = [
        os.fsencode(ROOT),
        *((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")),
    ]
    stamp, wanted = VENV / f"{extra or 'sparring'}.installed", hashlib.sha256(b"".join(inputs)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing into .venv, which can take a few minutes", flush=True)
    if sys.platform == "linux":
        install_cpu_torch()
    # Where Numba has no wheel, building it would fail slowly and obscurely.
    options = "--only-binary=numba,llvmlite", "--constraint=constraints.txt", "--editable"
    if subprocess.call([PYTHON, *PIP_INSTALL, *options, f".[{extra}]" if extra else "."], cwd=ROOT):
        sys.exit(
            "pip failed, as it says above. docs/guides/platforms.md lists the systems that can run sparring."
        )
    stamp.write_text(wanted)


def demo() -> None:
    install()
    folder = time.strftime("runs/demo-%Y%m%d-%H%M%S")
    run("-m", "sparring", "train", "connect4", "--out", folder)
    run("-m", "sparring", "grade", folder)


def test() -> None:
    # pip would take a minute to compile every module. Let Python compile and keep those that are used.
    os.environ["PIP_COMPILE"] = "0"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONUTF8"] = "1"  # The tests' files are in UTF-8, which is not Windows' default.
    install("dev")
    run("-m", "ruff", "check", ".")
    run("-m", "ruff", "format", "--check", ".")
    run("-c", "from importlinter.cli import lint_imports_command; lint_imports_command()")
    # mypy uses one core, so the tests start beside it.
    with ThreadPoolExecutor() as pool:
        typed = pool.submit(run, "-m", "mypy")
        run("-m", "pytest", "--quiet", *IN_PARALLEL)
        typed.result()


def docs() -> None:
    install("docs")
    run("scripts/make_docs.py")
    run("-m", "mkdocs", "build")


def benchmarks() -> None:
    install("peers")
    run("benchmarks/all.py")


def main() -> None:
    tasks = {task.__name__: task for task in (demo, test, install, docs, benchmarks)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    task = tasks[parser.parse_args().task]
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            "sparring needs Python {}.{} or later, and this is {}.{}. ".format(
                *OLDEST_PYTHON, *sys.version_info
            )
            + f"Get one from python.org, then run it by name, as in: python3.13 dev.py {task.__name__}"
        )
    try:
        task()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
