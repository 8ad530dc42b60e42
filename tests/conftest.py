import gc
import os
import signal
from pathlib import Path

import pytest
from browsers import CHROMIUM, chromium
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # With PyTorch and Numba loaded, a full collection takes up to a second.

# One worker compiles the library for the docs, while the next runs files that need little of it.
# The other long files follow, so that no worker is left alone with one at the end.
FIRST_FILES = ("docs", "plain_rules", "own_games", "guards", "solver", "training_processes", "training")


def pytest_collection_modifyitems(items):
    ranks = {f"test_{name}.py": rank for rank, name in enumerate(FIRST_FILES)}
    items.sort(key=lambda item: ranks.get(item.path.name, len(ranks)))


def pytest_runtest_setup(item):
    if os.name != "posix" and (mark := item.get_closest_marker("posix")):
        pytest.skip(f"not on Windows: it {mark.args[0]}")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture(autouse=True)
def with_every_thread(monkeypatch):
    """A test that ran rules as plain Python must not leave the next one on a single thread."""
    monkeypatch.setattr("sparring.threads._alone_until", 0.0)


@pytest.fixture
def command(capsys):
    """Runs `sparring ...` in this process; gives the exit status, standard output and standard error."""
    from sparring.cli.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def browser():
    """For a module only, since Playwright keeps an event loop running on this thread."""
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session", autouse=True)
def hear_ctrl_c():
    """A shell's background job ignores Ctrl-C, and the tests that send one would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
