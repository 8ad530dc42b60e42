"""Runs that start from an agent, from recorded games, or from chosen positions."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import sparring
from sparring.agents.file import load_agent, read_agent
from sparring.cancelling import Cancelled
from sparring.errors import UserError
from sparring.methods import METHODS
from sparring.methods.imitation import PolicyLoss
from sparring.nets import build_network
from sparring.nets.pattern_transfer import carried_table
from sparring.nets.shape import Shape
from sparring.nets.transfer import NEW, carry
from sparring.players.agent import AgentPlayer
from sparring.ranks import Ranks
from sparring.records.played import read_played
from sparring.rules.layout import Layout, full_grid, lines_on
from sparring.rules.position import stack
from sparring.rules.results import DRAW, ONGOING
from sparring.training.clock import Clock
from sparring.training.config import overlaid, settings_for
from sparring.training.earlier import Earlier
from sparring.training.head_start import new_trainer
from sparring.training.lessons import FEWEST_STEPS, Lessons

SMALL = "connect4:5x4"
STORED = Path(__file__).parent / "data"
# In each, the first player opens in column 2 and wins there.
GAMES = "".join(f'[Result "1-0"]\n1. 2 {n} 2. 2 {n} 3. 2 {n} 4. 2\n\n' for n in (1, 3, 4, 5)) * 10


def trainer_for(game, **given):
    """Just after its head start."""
    game, earlier = sparring.game(game), Earlier.read(given["start_from"]) if "start_from" in given else None
    chosen = settings_for(game, overlaid(earlier.defaults if earlier else {}, given))
    trainer = new_trainer(game, chosen, given, earlier, Ranks(), Clock())
    while trainer.lessons:
        trainer.learn_from_records()
    return trainer


def as_player(agent):
    return AgentPlayer(agent, "agent")


def same_weights(one, other):
    ones, others = (load_file(folder / "agent.safetensors") for folder in (one, other))
    return all(np.array_equal(array, others[name]) for name, array in ones.items())


def written(folder, text, name="file.txt"):
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return sparring.train(SMALL, steps=60_000, out=tmp_path_factory.mktemp("runs") / "old").folder


def test_a_run_starts_with_the_policy_of_its_agent_and_keeps_its_strength(old):
    trainer, positions = trainer_for(SMALL, start_from=old, seed=5), ["", "33", "1234"]
    assert as_player(trainer.agent).policy(positions) == sparring.player(old).policy(positions)
    assert trainer.counts.inherited_steps == sparring.open_run(old).metrics()[-1]["steps"]
    for _ in range(6):
        trainer.advance()
    assert sparring.match(SMALL, as_player(trainer.learner), old, 400).score > 0.45


@pytest.mark.parametrize(
    "source",
    [
        *STORED.glob("format-1/*.safetensors"),
        *STORED.glob("format-*/run"),
        *STORED.glob("format-*/run/snapshots/*"),
    ],
    ids=lambda path: str(path.relative_to(STORED)),
)
def test_every_stored_agent_is_carried_whole(source):
    description, weights = read_agent(source)
    game = STORED / "format-2" / "game.py" if description.game == "pairs" else description.game
    own = {kind: path for kind in ("net", "method") for f in source.parents for path in f.glob(f"{kind}.py")}
    trainer = trainer_for(game, start_from=source, **own)
    assert all(np.array_equal(trainer.agent.network.weights()[name], weights[name]) for name in weights)
    assert "The whole network was carried over." in trainer.settings.head_start[0]


def test_an_agent_from_a_smaller_board_beats_an_untrained_one(old):
    started, fresh = trainer_for("connect4:6x5", start_from=old), trainer_for("connect4:6x5")
    assert "4 by 5 squares, and this one is 5 by 6" in started.settings.head_start[0]
    assert started.counts.inherited_steps == 0
    assert sparring.match("connect4:6x5", as_player(started.agent), as_player(fresh.agent), 200).score > 0.7


def test_a_value_agent_teaches_a_policy_and_a_critic_becomes_a_value(old, tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.training.lessons.SHOWN_MOVES", 20_000)
    taught = sparring.train(SMALL, start_from=old, method="a2c", steps=1, out=tmp_path / "a2c")
    assert "Started fresh: the outputs for moves" in taught.head_start[0]
    assert sparring.match(SMALL, taught.folder, "random", 200).score > 0.7
    assert trainer_for(SMALL, start_from=taught.folder).settings.method == "a2c"
    cells = sparring.game(SMALL).position("332").cells[None]
    value = trainer_for(SMALL, start_from=taught.folder, method="lookahead").agent.network.infer(cells)
    assert value[0, 0] == pytest.approx(load_agent(taught.folder).network.infer(cells)[0, -1], abs=1e-5)


def test_an_edited_game_says_what_changed(tmp_path):
    source = (STORED / "format-2" / "game.py").read_text()
    game = written(
        tmp_path, source.replace("return state[square] - 1", "return 2 - state[square]"), "game.py"
    )
    trainer = trainer_for(game, start_from=STORED / "format-2" / "run")
    assert "edited since: outcome gives another result" in trainer.settings.head_start[0]
    assert trainer.counts.inherited_steps == 0


class Net(torch.nn.Module):
    def __init__(self, size, outputs):
        super().__init__()
        self.body = torch.nn.Sequential(torch.nn.Conv2d(size[0], 4, 3, padding=1), torch.nn.BatchNorm2d(4))
        self.last = torch.nn.Linear(4 * size[1] * size[2], outputs)

    def forward(self, planes):
        return self.last(self.body(planes).relu().flatten(1))


def test_an_own_network_learns_from_records_and_is_carried_by_name(tmp_path):
    records = written(tmp_path, GAMES)
    run = sparring.train(SMALL, net=Net, method="a2c", records=records, steps=1, out=tmp_path / "run").folder
    with pytest.raises(UserError, match="--net"):
        trainer_for(SMALL, start_from=run)
    weights = read_agent(run)[1]
    for game, carried in ((SMALL, weights), ("connect4:6x5", [name for name in weights if "body" in name])):
        now = trainer_for(game, start_from=run, net=Net).agent.network.weights()
        assert all(np.array_equal(now[name], weights[name]) for name in carried)


def line_layout(squares, length, **others):
    grid = full_grid(1, squares)
    return Layout((2,) * squares, grid, lines_on(grid, length), **others)


def test_patterns_take_the_tables_that_lie_alike_among_the_edges():
    table = np.arange(12, dtype=np.float32)[:, None]  # Three pairs, of four rows each.
    carried, share = carried_table(line_layout(4, 2), table, line_layout(6, 2))
    assert (carried.reshape(5, 4)[:, 0].tolist(), share) == ([0, 4, 4, 4, 8], 1)
    shared = (line_layout(squares, 2, tables=(0,) * (squares - 1)) for squares in (4, 9))
    assert carried_table(next(shared), table[:4], next(shared))[0].tolist() == table[:4].tolist()


def test_a_table_follows_its_cells_order_new_contents_and_a_longer_pattern():
    pair, table = line_layout(2, 2), np.array([[10], [11], [12], [13]], np.float32)  # Row a + 2b.

    def rows(layout):
        return carried_table(pair, table, layout)[0].ravel().tolist()

    assert rows(replace(pair, patterns=((1, 0),))) == [10, 12, 11, 13]
    assert rows(replace(pair, kinds=(3, 3))) == [10, 11, 0, 12, 13, 0, 0, 0, 0]
    assert rows(line_layout(3, 3)) == [10, 10, 11, 11, 12, 12, 13, 13]
    assert set(rows(line_layout(4, 4))) == {0}


@pytest.mark.parametrize(
    ("net", "layers", "wider"), [("mlp", (8, 4), (12, 6)), ("pattern", (64, 32), (128, 64))]
)
def test_wider_layers_and_a_new_output_change_no_old_output(net, layers, wider):
    rng, layout = np.random.default_rng(0), line_layout(5, 2)
    before = build_network(Shape(net=net, layout=layout, layers=layers, outputs=2))
    before.load({name: rng.normal(size=array.shape) for name, array in before.weights().items()})
    after = build_network(Shape(net=net, layout=layout, layers=wider, outputs=3), seed=1)
    carry(before.shape, before.weights(), after, np.array([1, NEW, 0]))
    cells = rng.integers(2, size=(20, 5), dtype=np.uint8)
    assert after.infer(cells)[:, [2, 0]] == pytest.approx(before.infer(cells), abs=1e-3)
    assert not after.infer(cells)[:, 1].any()


def test_an_mlp_reads_the_middle_of_a_larger_board_as_it_read_its_own():
    layouts = [Layout((3,) * size**2 + (2,), full_grid(size, size), ()) for size in (3, 5)]
    before, after = (build_network(Shape(net="mlp", layout=each, layers=(8,), outputs=1)) for each in layouts)
    carry(before.shape, before.weights(), after, np.array([0]))
    boards = np.random.default_rng(0).integers(3, size=(9, 5, 5), dtype=np.uint8)
    small, large = (np.insert(b.reshape(9, -1), b[0].size, 1, axis=1) for b in (boards[:, 1:4, 1:4], boards))
    assert after.infer(large) == pytest.approx(before.infer(small), abs=1e-5)


def test_a_resnet_keeps_its_convolutions_and_lays_its_board_on_the_middle_of_a_larger_one():
    layouts = [Layout((3,) * size**2 + (2,), full_grid(size, size), ()) for size in (3, 5)]
    shapes = [Shape(net="resnet", layout=each, layers=(4,), outputs=1) for each in layouts]
    before, after = build_network(shapes[0]).weights(), build_network(shapes[1], seed=1)
    carry(shapes[0], before, after, np.array([0]))
    now = after.weights()
    assert all(np.array_equal(now[name], before[name]) for name in before.keys() - {"hidden.weight"})
    padded = np.pad(before["hidden.weight"].reshape(64, 8, 3, 3), ((0, 0), (0, 0), (1, 1), (1, 1)))
    assert np.array_equal(now["hidden.weight"].reshape(64, 8, 5, 5), padded)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_the_recorded_moves_and_results(method, tmp_path):
    records = written(tmp_path, GAMES)
    agent = as_player(trainer_for(SMALL, method=method, records=records, record_epochs=40).agent)
    assert agent.choose(["21", "2121", "2323"]) == ["2"] * 3
    if agent.agent.head.has_values:
        winner, loser = agent.opinion(stack([agent.game.position(text) for text in ("21", "212")])).values
        assert winner > 0.3 > 0 > loser


def test_the_slopes_of_the_policy_loss_are_those_of_autograd():
    labels, returns = np.array([[0.9, 0.1, 0], [0, 0.5, 0.5]], np.float32), np.array([1, np.nan], np.float32)
    outputs = np.random.default_rng(0).normal(size=(2, 4)).astype(np.float32)
    leaf = torch.tensor(outputs, requires_grad=True)
    policy = torch.nn.functional.cross_entropy(
        leaf[:, :3] - 1e9 * torch.tensor(labels == 0), torch.tensor(labels)
    )
    (policy - ((leaf[0, 3].tanh() + 1) / 2).log() / 2).backward()
    PolicyLoss(labels, returns).to_slopes(0, outputs)
    assert outputs == pytest.approx(leaf.grad.numpy(), abs=1e-6)


def test_unusual_games_are_counted_and_given_a_sensible_result(tmp_path):
    games = [
        ('[Result "*"]', "1. 1 2 2. 1 2 3. 1 2 4. 1", 0, 7),
        ('[Result "0-1"]', "1. 1 2 2. 1 2 3. 1 2 4. 1", 0, 7),
        ('[Result "0-1"]', "1. 1 2", 1, 2),
        ('[Result "1/2-1/2"]\n[Position "33"]', "1. 1", DRAW, 1),
        ('[Result "*"]', "1. 1 2 2. 3", ONGOING, 3),
        ('[Result "1-0"]', "1. 1 1 2. 1 1 3. 1 2", ONGOING, 4),
    ]
    text = "".join(f"{tags}\n{moves}\n\n" for tags, moves, *_ in games) + '[Event "none"]\n*\n'
    played, account = read_played([str(written(tmp_path, text))], sparring.game(SMALL))
    assert list(zip(played.outcomes, played.lengths, strict=True)) == [game[2:] for game in games]
    for part in (
        "from 6 games",
        "1 from a set-up",
        "1 cut short",
        "2 with no result",
        "1 left out",
        "1 whose",
    ):
        assert part in account
    assert "Game 6, line 18, move 3" in account


def test_records_leave_half_of_the_minutes_to_self_play(tmp_path):
    game, given = sparring.game(SMALL), {"records": written(tmp_path, GAMES * 40), "minutes": 1}
    trainer = new_trainer(game, settings_for(game, given), given, None, Ranks(), Clock())
    trainer.counts.seconds = 31
    for _ in range(FEWEST_STEPS):
        trainer.learn_from_records()
    assert trainer.lessons is None
    assert "learning from only part" in trainer.agent.head_start[-1]


def test_reading_stops_when_its_time_is_up(tmp_path):
    played, account = read_played([str(written(tmp_path, GAMES * 4))], sparring.game(SMALL), lambda: True)
    assert len(played.lengths) == 100
    assert "only part" in account


@pytest.mark.parametrize(
    ("game", "name", "games"),
    [("checkers", "checkers/pdn/tinsley.pdn", 724), ("othello", "othello/WTH_1980.pgn", 160)],
)
def test_published_games_give_an_agent_that_beats_an_untrained_one(shared_data, game, name, games):
    taught, fresh = trainer_for(game, records=shared_data / name), trainer_for(game)
    assert f"from {games} games" in taught.settings.head_start[0]
    assert sparring.match(game, as_player(taught.agent), as_player(fresh.agent), 100).score > 0.7


@pytest.mark.parametrize(
    "settings",
    [*({"method": method} for method in METHODS), {"opponent": "random"}, {"opponent": "pool"}],
    ids=str,
)
def test_training_games_start_from_the_chosen_positions(settings, tmp_path):
    trainer = trainer_for(SMALL, positions=written(tmp_path, "1122\n55443\n"), **settings)
    first = [trainer.game.position(text) for text in ("1122", "55443")]
    replies = [after for position in first for after in position.children().values()]
    met = set()
    for _ in range(3):
        for _, steps in trainer.advance().episodes:
            met |= {steps.states[row].tobytes() for row in np.unique(steps.games, return_index=True)[1]}
    chosen, answered = ({each.state.tobytes() for each in some} for some in (first, replies))
    assert chosen <= met <= (chosen | answered if "opponent" in settings else chosen)


def test_a_run_stopped_among_its_records_resumes_exactly_without_its_files(old, tmp_path, monkeypatch):
    files = tmp_path / "files"
    shutil.copytree(old, files / "agent")
    given = {"start_from": files / "agent", "records": [written(files, GAMES, "games.txt")]}
    given |= {"positions": written(files, "11\n234\n"), "opponent": "frozen"}
    sparring.train(SMALL, steps=1500, out=tmp_path / "whole", **given)
    take_step = Lessons.take_step

    def stopping(lessons, *arguments):
        if (lessons.part, lessons.step) == (1, 1):
            raise Cancelled
        take_step(lessons, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Lessons, "take_step", stopping)
        assert sparring.train(SMALL, steps=700, out=tmp_path / "parts", **given).steps == 0
    shutil.rmtree(files)
    sparring.resume(tmp_path / "parts")
    assert not same_weights(tmp_path / "whole", tmp_path / "parts")
    sparring.resume(tmp_path / "parts", steps=1500)
    assert same_weights(tmp_path / "whole", tmp_path / "parts")
    with pytest.raises(UserError, match="positions is set when it begins"):
        sparring.resume(tmp_path / "parts", positions="other.txt")


def test_the_mark_is_shown_stored_and_inherited(command, old, tmp_path):
    files = written(tmp_path, GAMES, "a.txt"), written(tmp_path, GAMES, "<b>.txt")
    first, second, mark = (
        tmp_path / "first",
        tmp_path / "second",
        "It learned first from 80 games in a.txt and",
    )
    status, out, _ = command("train", SMALL, "--records", *files, "--steps", 1, "--out", first)
    assert status == 0
    assert mark in out[out.index("Trained for") :]
    inherited = sparring.train(SMALL, start_from=first / "agent.safetensors", steps=1, out=second).head_start
    assert inherited[1] == f"Earlier: {mark} <b>.txt."
    assert (
        list(load_agent(second).head_start) == sparring.open_run(second).config()["head_start"] == inherited
    )
    assert f"{mark} &lt;b&gt;.txt" in sparring.report(second).read_text()
    assert "head_start" not in sparring.open_run(old).config()


@pytest.mark.parametrize(
    ("game", "flags", "text", "cause"),
    [
        ("othello", "--start-from OLD", "", "too unlike othello"),
        (SMALL, "--start-from OLD --net mlp", "", "its network is pattern, not mlp"),
        (SMALL, "--start-from OLD --method labels", "", "labels needs a probability for each move"),
        (SMALL, "--start-from FILE", "words", "not a sparring agent file"),
        (SMALL, "--start-from nowhere", "", "no agent at nowhere"),
        (SMALL, "--records nowhere", "", "Cannot read nowhere"),
        (SMALL, "--records FILE", "", "no game of connect4:5x4 with moves"),
        (SMALL, "--records FILE", '[Game "othello"]\n1. f5 d6', "This is a game of othello"),
        (SMALL, "--records FILE", "1122\n0123\n", "has a column 0"),
        (SMALL, "--positions FILE", "11\n1212121\n", "line 2: the game is over"),
        (SMALL, "--positions FILE", "11\n\n11111\n", "line 3: Illegal move"),
    ],
)
def test_a_mistake_is_named_before_the_folder_is_made(command, old, tmp_path, game, flags, text, cause):
    paths = {"OLD": old, "FILE": written(tmp_path, text)}
    words = [paths.get(word, word) for word in flags.split()]
    status, _, error = command("train", game, *words, "--steps", 1, "--out", tmp_path / "run")
    assert status == 2
    assert cause in " ".join(error.split())
    assert not (tmp_path / "run").exists()
