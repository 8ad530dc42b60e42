"""What the library chooses for a game that declares nothing but its rules."""

import math
from collections import Counter

import numpy as np
import pytest
from every_game import EXAMPLES
from test_training import same_weights

import sparring
from sparring.agents.file import load_agent
from sparring.agents.shortlist import ShortlistPolicy
from sparring.methods.entropy import next_alpha
from sparring.nets.storage import pack, unpack
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.rules import contract
from sparring.rules.survey import _coarse_contents
from sparring.training.config import settings_for
from sparring.training.patterns import chosen_layout
from sparring.training.shapes import families_for, layout_with
from sparring.training.sizing import fitted
from sparring.training.trainer import Trainer

GOMOKU, HEX, ULTIMATE = (sparring.game(EXAMPLES / f"{name}.py") for name in ("gomoku", "hex", "ultimate"))


def shapes_in(layout):
    """Of the patterns with more than one square, each as its offsets from its top left."""
    width, found = len(layout.grid[0]), set()
    for pattern in layout.patterns:
        if len(places := [divmod(cell, width) for cell in pattern if cell < layout.squares]) > 1:
            found.add(frozenset(map(tuple, np.subtract(places, np.min(places, axis=0)).tolist())))
    return found


def test_the_trial_finds_the_hexagon_of_hex():
    assert shapes_in(chosen_layout(HEX, math.inf)) == {
        frozenset([(0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 0), (2, 1)])
    }


def test_the_players_share_rows_only_where_the_board_looks_the_same_to_both():
    hex_mover, ultimate_mover = HEX.cell_count, ULTIMATE.cell_count
    assert all(hex_mover in pattern for pattern in chosen_layout(HEX, math.inf).patterns)  # Fixed colours.
    patterns = chosen_layout(ULTIMATE, math.inf).patterns
    assert [pattern for pattern in patterns if ultimate_mover in pattern] == [(ultimate_mover,)]
    # By hand: 9 small boards with 8 lines each, 9 extra cells and the mover, and no square alone.
    assert Counter(map(len, patterns)) == {9: 9, 3: 72, 1: 10}


def test_lines_share_their_tables_across_places_and_symmetries():
    layout = layout_with(GOMOKU, [families_for(GOMOKU)["lines"]])
    of_six = [
        table for table, pattern in zip(layout.tables, layout.patterns, strict=True) if len(pattern) == 7
    ]
    # By hand: 15 x 10 places along rows and as many along columns; 10 x 10 along each diagonal.
    assert sorted(np.unique(of_six, return_counts=True)[1]) == [200, 300]
    assert all(pattern[-1] == 225 for pattern in layout.patterns)  # Each mover has rows of its own.


def test_rare_contents_get_no_class_of_their_own():
    assert _coarse_contents(np.array([5000, 2000, 2000, 3, 0])) == (0, 1, 2, 0, 0)
    assert _coarse_contents(np.array([50, 0, 900, 900, 900, 900, 1])) == (0, 5, 1, 2, 3, 4, 5)


def test_defaults_follow_the_game_unless_they_are_given():
    usual = settings_for(GOMOKU, {})
    suited = fitted(usual, GOMOKU, ())
    assert suited.shortlist and suited.trace > usual.trace and suited.games < usual.games
    narrow = settings_for(ULTIMATE, {})
    assert (suited.widths, fitted(narrow, ULTIMATE, ()).widths) == ((64, 32), (128, 64))
    assert fitted(narrow, ULTIMATE, {"layers"}).widths == (64, 32)
    assert fitted(usual, GOMOKU, {"games"}).games == usual.games
    for name in ("connect4", "checkers", "othello"):
        game = sparring.game(name)
        assert fitted(settings_for(game, {}), game, ()) == settings_for(game, {})
    assert settings_for(GOMOKU, {"alpha": 0.1}).entropy_control == "fixed"


def test_alpha_falls_while_entropy_is_too_high_and_stays_within_its_range():
    assert next_alpha(0.04, 0.006, 0.06, -0.2) == pytest.approx(0.04 * math.exp(-0.1))
    assert (next_alpha(0.06, 0.006, 0.06, 0.3), next_alpha(0.006, 0.006, 0.06, -0.6)) == pytest.approx(
        (0.06, 0.006)
    )


def test_an_action_is_anchored_at_the_square_that_it_fills():
    anchors = ShortlistPolicy(GOMOKU).geometry.anchors
    assert (anchors[:, :, 0] == np.arange(225)).all() and (anchors[:, :, 1] == -1).all()


def test_a_pruned_lookahead_learns_gomoku_and_its_shortlist_finds_wins():
    trainer = Trainer(GOMOKU, fitted(settings_for(GOMOKU, {"steps": 1}), GOMOKU, ()), Ranks())
    first = trainer.advance().tally
    while trainer.counts.steps < 150_000:
        played = trainer.advance()
    assert all(episodes.steps.choices.max() <= trainer.settings.shortlist for episodes in played.episodes)
    assert played.tally.steps / played.tally.games < first.steps / first.games / 2
    agent = AgentPlayer(trainer.agent, "agent")
    assert sparring.match(GOMOKU, agent, "punisher", 20).score > 0.9


@pytest.fixture(scope="module")
def hex_run(tmp_path_factory):
    return sparring.train(HEX, steps=3000, out=tmp_path_factory.mktemp("hex")).folder


def test_a_run_with_all_that_was_chosen_resumes_exactly(hex_run, tmp_path):
    sparring.train(HEX, steps=1000, out=tmp_path)
    sparring.resume(tmp_path, steps=3000, game=HEX)
    assert same_weights(tmp_path, hex_run)


def test_a_stored_agent_carries_its_symmetries_and_a_false_table_is_refused(hex_run, tmp_path, monkeypatch):
    monkeypatch.setattr(contract.Game, "symmetry_tables", None)  # Loading must not search again.
    cells, actions = load_agent(hex_run, type(HEX)()).orders
    assert cells[1, :121].tolist() == actions[1].tolist() == list(range(120, -1, -1))

    header, weights = unpack("agent", (hex_run / "agent.safetensors").read_bytes(), hex_run)
    header["symmetries"][1][0][0] = 5000
    (tmp_path / "agent.safetensors").write_bytes(pack("agent", header, weights))
    with pytest.raises(sparring.UserError, match="symmetries do not fit"):
        load_agent(tmp_path, HEX)


def test_an_onnx_export_takes_the_mover_as_a_last_cell(hex_run, tmp_path):
    import onnxruntime

    player, position = sparring.player(hex_run, HEX), HEX.position("f6")
    session = onnxruntime.InferenceSession(sparring.export_agent(player, "onnx", tmp_path / "hex.onnx").path)
    cells = np.append(position.cells, np.uint8(position.mover))[None]
    np.testing.assert_allclose(
        session.run(["raw"], {"cells": cells})[0], player.agent.network.infer(cells), atol=1e-4
    )
    assert "mover" in session.get_modelmeta().custom_metadata_map["encoding"]
