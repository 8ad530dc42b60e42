import json
from pathlib import Path

import numpy as np
import pytest
import zstandard
from exported import POLICY, VALUE, positions_of, random_agent
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import sparring
from sparring.agents.agent import Agent
from sparring.agents.file import Description, compact_agent, load_agent, save_agent
from sparring.nets import build_network, net_classes, packing, storage
from sparring.nets.compact import BASIS, compacted
from sparring.nets.shape import Shape
from sparring.nets.storage import pack, unpack
from sparring.nets.table_step import blend_tables, grid_for
from sparring.rules.position import stack
from sparring.training import writer

ON_A_GRID = st.builds(lambda count, power: count * 2.0**power, st.integers(-300, 300), st.integers(-26, 0))


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.floats(width=32) | ON_A_GRID))
def test_packing_loses_nothing(matrix):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "BLOCK", 8)
        np.testing.assert_array_equal(packing.unpacked(packing.packed(matrix), *matrix.shape), matrix)


@pytest.mark.parametrize("number", [128.0, -128.0, 127.99999, 2.0**-24, 2.0**-25, 1e-45, 3e38])
def test_packing_keeps_numbers_at_the_edges_of_its_integers(number):
    matrix = np.array([[number, 0], [number, 2.0**-24], [number, number]], np.float32)
    np.testing.assert_array_equal(packing.unpacked(packing.packed(matrix), 3, 2), matrix)


def test_rows_on_a_grid_take_only_the_bits_that_they_need():
    matrix = np.zeros((20_000, 64), np.float32)
    matrix[::2] = np.random.default_rng(0).integers(-8, 8, (10_000, 64)) * 2.0**-13
    assert len(packing.packed(matrix)) == pytest.approx(10_000 * 64 * 4 / 8, rel=0.03)


@pytest.mark.parametrize(("rate", "grid"), [(0, 0), (1, 2**-13), (2**-11, 2**-13), (1e-4, 2**-16)])
def test_the_grid_is_at_most_a_quarter_of_a_step(rate, grid):
    assert grid_for(rate) == grid


def test_the_running_mean_keeps_to_each_row_s_grid():
    latest = np.array([[10, -7], [10, -7]], np.float32) * np.float32([[2**-13], [2**-20]])
    blend_tables(mean := np.zeros_like(latest), latest, 0.3)
    assert (mean / [[2**-13], [2**-20]]).tolist() == [[3, -2], [3, -2]]


def test_a_trained_table_is_saved_exactly_in_under_12_bits_a_weight(tmp_path):
    sparring.train("connect4", steps=20_000, out=tmp_path)
    _, saved = unpack("resume", (tmp_path / "resume.safetensors").read_bytes(), tmp_path)
    for table in (saved["learner/table"], saved["average/table"]):
        assert 8 * len(packing.packed(table)) < 12 * table[table.any(axis=1)].size
    stored = load_agent(tmp_path).network.stored_weights()
    np.testing.assert_array_equal(stored["table"], saved["average/table"])


@pytest.fixture(scope="module")
def large():
    """Random weights do not pack, so these take over 3 MB."""
    return random_agent("connect4:9x6", "pattern", VALUE, (256, 32))


def values_of(player):
    return player.opinion(stack(positions_of(player.game, games=1))).values


def test_a_compact_agent_is_small_and_thinks_alike(large, tmp_path, command):
    save_agent(large.agent, full := tmp_path / "full.safetensors")
    for _ in range(2):  # It replaces an earlier export.
        status, output, _ = command("export", full, "--format", "compact", "--out", tmp_path / "a", "--json")
        assert status == 0 and json.loads(output)["bytes"] <= 3_000_000 < full.stat().st_size
    np.testing.assert_allclose(values_of(sparring.player(tmp_path / "a")), values_of(large), atol=0.03)
    with pytest.raises(sparring.UserError, match="not an earlier compact export"):
        sparring.export_agent(tmp_path / "a", "compact", full)


def test_a_table_of_low_rank_loses_next_to_nothing_at_one_bit_a_weight(large):
    shape, weights, rng = large.agent.network.shape, large.agent.network.weights(), np.random.default_rng(0)
    table = rng.normal(size=(len(weights["table"]), 16)) @ rng.normal(size=(16, 256))
    room = table.size // 8 + 4 * 256 * 256
    small = compacted(shape, weights | {"table": table.astype(np.float32)}, room)
    assert storage.stored_size(small) <= 1.03 * room
    assert (small["table"] @ small[BASIS] - table).std() < 0.01 * table.std()


@pytest.mark.parametrize(("net", "layers", "worst"), [("pattern", (64, 32), 0.35), ("mlp", (256, 256), 0.01)])
def test_a_network_is_exact_if_it_fits_and_is_never_ruined_to_fit(net, layers, worst, tmp_path):
    """Rounding to a step of s leaves an error of s / sqrt(12)."""
    agent, errors = random_agent("connect4", net, POLICY, layers).agent, []
    for most_bytes in (10**7, 1):
        (tmp_path / "a").write_bytes(compact_agent(agent, most_bytes))
        full, small = agent.network.weights(), load_agent(tmp_path / "a").network.weights()
        errors.append(max((small[name] - full[name]).std() / (full[name].std() or 1) for name in full))
    assert errors[0] == 0 < errors[1] < worst


def test_past_its_size_a_folder_keeps_only_enough_snapshots(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "FOLDER_BYTES", 0)
    keeper, agent = writer.RunWriter(tmp_path, new=True), random_agent("connect4", "mlp", POLICY).agent
    for steps in range(1, 12):
        keeper.snapshot(agent, steps)
    keeper.close()
    assert len(keeper.run.snapshots()) == 8


def forged(monkeypatch, header, weights, content, shape=None):
    """A file with a true checksum, whose table claims a shape and holds other bytes."""
    table = weights["table"] if shape is None else np.broadcast_to(np.float32(0), shape)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "_stored", lambda array: np.frombuffer(content, np.uint8))
        return pack("agent", header, {"table": table})


def test_unsound_packed_files_are_refused(tmp_path, monkeypatch):
    agent = random_agent("connect4", "pattern", VALUE).agent
    header, weights = Description.of(agent).as_json(), agent.network.weights()
    sound = packing.packed(weights["table"]).tobytes()
    for content, cause in [
        (forged(monkeypatch, header, weights, sound[:-99]), "cannot be unpacked"),
        (forged(monkeypatch, header, weights, b"not Zstandard"), "cannot be unpacked"),
        (
            forged(monkeypatch, header, weights, sound + zstandard.compress(bytes(10**7))),
            "cannot be unpacked",
        ),
        (forged(monkeypatch, header, weights, sound, (10**9, 64)), "unpacks to 256,000,000,000 bytes"),
        (pack("agent", header, weights | {BASIS: np.eye(3, dtype=np.float32)}), "basis does not fit"),
        (pack("agent", header, weights | {BASIS: np.full((64, 64), 3e38, np.float32)}), "not finite"),
    ]:
        (tmp_path / "a").write_bytes(content)
        with pytest.raises(sparring.UserError, match=cause):
            sparring.player(tmp_path / "a")


def test_a_compact_agent_of_a_user_s_own_network_is_known_again(tmp_path):
    net = Path(__file__).parents[1] / "examples/my_net.py"
    game, (own,) = sparring.game("connect4"), net_classes(net)
    shape = Shape(net=f"own:{own.__name__}", layout=game.layout, layers=(), outputs=1)
    agent = Agent(game, build_network(shape, own_class=own), VALUE.head(game))
    (tmp_path / "a").write_bytes(compact_agent(agent, 1))
    small, cells = load_agent(tmp_path / "a", net=net), game.position("44").cells[None]
    assert 0 < abs(small.network.infer(cells) - agent.network.infer(cells)).max() < 0.01
