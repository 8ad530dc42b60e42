import json
from pathlib import Path

import numpy as np
import pytest
from exported import LABELS, SEARCHED, VALUE, positions_of, random_agent
from toys import Encore

import sparring
from sparring.rules.batch import after_actions, view
from sparring.rules.position import stack

pytest.importorskip("onnxscript")
onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("game", "net", "head", "encoding"),
    [
        ("connect4", "pattern", VALUE, "lowest empty square"),
        ("othello", "mlp", SEARCHED, "five counts"),
        ("checkers", "resnet", LABELS, "12 pieces"),
        (Encore, "mlp", VALUE, "`observe`"),
    ],
)
def test_onnxruntime_gives_the_librarys_outputs(game, net, head, encoding, tmp_path):
    player = random_agent(game, net, head)
    path = sparring.export_agent(player, "onnx", tmp_path / "agent.onnx").path
    onnx.checker.check_model(path, full_check=True)
    assert onnx.load(path).ir_version == 8  # ONNX 1.13, which brought opset 18, reads no later one.
    session = onnxruntime.InferenceSession(path)
    names, about = [each.name for each in session.get_outputs()], session.get_modelmeta().custom_metadata_map
    agent, positions = player.agent, positions_of(player.game, games=1)
    for states in (stack(positions[:1]), stack(positions)):
        seen = view(agent.game, states)
        cells, slots = agent.game.piece_view.observe(states) if head is LABELS else (seen.cells, None)
        slots = None if slots is None else slots * seen.masks
        found = dict(zip(names, session.run(None, {"cells": cells}), strict=True))
        np.testing.assert_allclose(found["raw"], agent.network.infer(cells), atol=1e-4)
        if head.kind == "value":
            images = [agent.network.infer(cells[:, order]) for order in agent.game.symmetry_tables[0]]
            np.testing.assert_allclose(found["value"], np.tanh(images).mean(axis=0)[:, 0], atol=1e-4)
            continue
        opinion = player.opinion(states)
        logits = found["logits"] if slots is None else np.take_along_axis(found["logits"], slots, axis=1)
        weights = np.exp(logits) * seen.masks
        np.testing.assert_allclose(weights / weights.sum(1, keepdims=True), opinion.probabilities, atol=1e-4)
        np.testing.assert_allclose(found.get("value", np.nan), opinion.values, atol=1e-4)

    assert encoding in about["encoding"] and all(about[f"output.{name}"] for name in names)
    assert json.loads(about["start"]) == cells[0].tolist()
    assert str(Path(sparring.__file__).parent).encode() not in path.read_bytes()
    assert b"sparring export (onnx)" in path.read_bytes()[:200]  # So a later export may replace it.


@pytest.mark.parametrize("game", [EXAMPLES / "trio.py", "backgammon"])
def test_other_kinds_of_game_get_each_player_s_score(game, tmp_path):
    player = random_agent(game, "mlp", VALUE.model_copy(update={"discount": 1.0, "skips_forced": False}))
    session = onnxruntime.InferenceSession(sparring.export_agent(player, "onnx", tmp_path / "a").path)
    position = player.game.position("31 8/5 6/5 21" if game == "backgammon" else "1")
    _, actions, after, _ = after_actions(player.game, position.state[None])
    seen = view(player.game, after)
    (values,) = session.run(["values"], {"cells": player.agent.inputs(seen)})
    own = values[np.arange(len(after)), (position.mover - seen.movers) % player.game.players]
    np.testing.assert_allclose(own, player.opinion([position]).action_values[0, actions], atol=1e-4)
    assert ("chance" in session.get_modelmeta().custom_metadata_map["encoding"]) == (game == "backgammon")
