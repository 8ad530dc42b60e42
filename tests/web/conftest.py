"""A folder of tiny runs, made once a session, and a server on a copy of it."""

import shutil

import httpx
import pytest
from served import EXAMPLES

import sparring
from sparring.web.server import serving


@pytest.fixture(scope="session")
def tiny_runs(tmp_path_factory):
    folder, tiny = tmp_path_factory.mktemp("trained"), {"layers": (8, 8), "net": "mlp", "games": 128}
    sparring.train("connect4", steps=16_000, out=folder / "c4", **tiny)
    sparring.train("connect4", method="ppo", steps=2_000, out=folder / "group" / "ppo", **tiny)
    return folder


@pytest.fixture
def folder(tiny_runs, tmp_path):
    return shutil.copytree(tiny_runs, tmp_path / "served")


@pytest.fixture
def address(folder):
    with serving(folder, games=[EXAMPLES / "tictactoe.py", EXAMPLES / "kalah.py"]) as url:
        yield url


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, timeout=120) as connection:
        yield connection
