"""Tiny runs, made once a session, servers on them, and a browser."""

import shutil

import httpx
import pytest
from playwright.sync_api import expect
from served import OWN_GAMES
from visitor import PATIENCE, Visitor

import sparring
from sparring.web.server import serving

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def tiny_runs(tmp_path_factory):
    folder, tiny = tmp_path_factory.mktemp("trained"), {"layers": (8, 8), "net": "mlp", "games": 128}
    sparring.train("connect4", steps=16_000, out=folder / "c4", **tiny)
    sparring.train("connect4", method="ppo", steps=2_000, out=folder / "group" / "ppo", **tiny)
    return folder


@pytest.fixture(scope="session")
def own_games():
    return [sparring.game(path) for path in OWN_GAMES]


@pytest.fixture(scope="session")
def server(tmp_path_factory, own_games):
    """One server for all tests: its folder and its address."""
    folder = tmp_path_factory.mktemp("serving") / "served"
    folder.mkdir()
    with serving(folder, games=own_games) as url:
        yield folder, url


@pytest.fixture
def folder(server, tiny_runs):
    """The served folder, as new."""
    shutil.rmtree(server[0].parent)
    return shutil.copytree(tiny_runs, server[0])


@pytest.fixture
def address(server, folder):
    return server[1]


@pytest.fixture
def client(address):
    with httpx.Client(base_url=address, timeout=120) as connection:
        yield connection


@pytest.fixture
def user(request, browser, address):
    """Someone with the page open. Parametrise it indirectly to give the browser other options."""
    options = {"base_url": address, "reduced_motion": "reduce"} | getattr(request, "param", {})
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE)
        visitor = Visitor(context.new_page())
        yield visitor
        assert not visitor.trouble
