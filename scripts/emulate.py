"""Try sparring on Windows under Wine, or on 64-bit ARM Linux under QEMU, from x86-64 Debian 13.

    python scripts/emulate.py windows FOLDER    needs wine and micromamba
    python scripts/emulate.py arm FOLDER        needs qemu-user and mmdebstrap

FOLDER gets that system's Python, and its wheels with the oldest PyTorch that sparring allows.
Keep it outside the repository.
"""

import argparse
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
PYTHON = "3.11"
FOR_TESTS = ["httpx", "hypothesis", "onnx", "onnxruntime", "onnxscript", "playwright", "pytest"]
# pip judges a package's needs by the system that it runs on, so these have to be named.
FOR_TORCH, FOR_WINDOWS = ["fsspec", "networkx", "setuptools", "sympy"], ["colorama"]
WINDOWS_TESTS = ["tests/test_platforms.py", "tests/test_threads_and_files.py", "tests/test_devices.py"]
KERNEL_TESTS = ["tests/test_networks.py", "-k", "kernels or several_steps"]


def run(*command: object, **environment: str) -> None:
    words = [str(word) for word in command]
    if status := subprocess.call(words, cwd=ROOT, env=os.environ | environment, stdin=subprocess.DEVNULL):
        sys.exit(f"Status {status} from: {' '.join(words)}")


def install_wheels(target: Path, platforms: list[str], more: list[str]) -> None:
    """sparring afresh, and what it needs the first time."""
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (torch,) = [name for name in needed if name.startswith("torch>=")]
    needed.remove(torch)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
    pip += ["--target", target, "--python-version", PYTHON, *(f"--platform={name}" for name in platforms)]
    run(*pip, "--no-deps", "--upgrade", ROOT)
    if (target / "torch").exists():
        return
    run(*pip, "--constraint=constraints.txt", *needed, *FOR_TESTS, *FOR_TORCH, *more)
    run(*pip, "--no-deps", torch.replace(">=", "=="))


def windows(folder: Path) -> None:
    python, packages = folder / "python", folder / "packages"
    if not python.exists():
        create = "micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", "--platform=win-64"
        run(*create, "--prefix", python, f"python={PYTHON}", "ucrt", "vc14_runtime")
    install_wheels(packages, ["win_amd64"], FOR_WINDOWS)
    environment = {
        "PYTHONPATH": f"Z:{packages}",
        "WINEPREFIX": str(folder / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",  # Microsoft's C library, and no .NET or browser.
        "KMP_AFFINITY": "disabled",  # For the OpenMP library in PyTorch.
    }
    run("wine", python / "python.exe", "scripts/tour.py", **environment)
    run("wine", python / "python.exe", "-m", "pytest", "--quiet", *WINDOWS_TESTS, **environment)


def arm(folder: Path) -> None:
    system, packages = folder / "system", folder / "packages"
    if not system.exists():
        extract = "mmdebstrap", "--variant=extract", "--architectures=arm64", "--skip=check/qemu"
        run(*extract, f"--include=python{PYTHON},libstdc++6", "bookworm", system)
    install_wheels(packages, [f"manylinux{tag}_aarch64" for tag in ("_2_28", "_2_27", "2014")], [])
    # The emulated processor is a real one's model: QEMU's default has every extension there is.
    python = "qemu-aarch64", "-cpu", "neoverse-n1", "-L", system, system / f"usr/bin/python{PYTHON}"
    environment = {"PYTHONPATH": str(packages), "SPARRING_CACHE": str(folder / "cache")}
    run(*python, "-m", "pytest", "--quiet", *KERNEL_TESTS, **environment)
    with TemporaryDirectory() as out:
        run(*python, "-m", "sparring", "train", "connect4", "--steps=100000", "--out", out, **environment)
        run(*python, "-m", "sparring", "grade", out, **environment)


if __name__ == "__main__":
    systems = {"windows": windows, "arm": arm}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("system", choices=systems)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    systems[arguments.system](arguments.folder.resolve())
