import errno
import json
import os
import tomllib

import numpy as np
import pytest
from safetensors.numpy import load_file

import sparring
from sparring.methods import METHODS, method_named
from sparring.methods.lookahead import Lookahead
from sparring.ranks import Ranks
from sparring.training import writer
from sparring.training.config import settings_for
from sparring.training.diagnoses import diagnose
from sparring.training.metrics import divergence, has_win_in_one
from sparring.training.trainer import Trainer
from sparring.training.writer import RunWriter

SMALL = "connect4:5x4"


def weights(folder):
    return load_file(folder / "agent.safetensors")


def same_weights(one, other):
    return all(np.array_equal(array, weights(other)[name]) for name, array in weights(one).items())


def lines(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def assert_whole(folder):
    """The agent opens, and the run resumes with no line of metrics doubled."""
    sparring.player(folder)
    target = max([0, *(line["steps"] for line in sparring.open_run(folder).metrics())]) + 2000
    sparring.resume(folder, steps=target)
    steps = [line["steps"] for line in lines(folder)]
    assert steps == sorted(set(steps))
    assert steps[-1] >= target


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return sparring.train("connect4", steps=3000, out=tmp_path_factory.mktemp("runs") / "c4").folder


@pytest.mark.parametrize(
    "settings",
    [
        *({"method": method} for method in METHODS),
        {"method": "reinforce", "net": "mlp", "opponent": "frozen", "opponent_refresh": 3},
        {"method": "ppo", "opponent": "pool", "opponent_refresh": 1, "pool_size": 3},
        {"method": "a2c", "net": "mlp", "opponent": "punisher", "dropout": 0.2, "dropout_in_sampling": True},
    ],
    ids=str,
)
def test_a_resumed_run_has_the_weights_of_an_unbroken_one(tmp_path, settings):
    sparring.train(SMALL, steps=5000, seed=3, out=tmp_path / "whole", **settings)
    sparring.train(SMALL, steps=2500, seed=3, out=tmp_path / "parts", **settings)
    assert not same_weights(tmp_path / "whole", tmp_path / "parts")
    sparring.resume(tmp_path / "parts", steps=5000)
    assert same_weights(tmp_path / "whole", tmp_path / "parts")


def test_threads_do_not_change_a_seeded_run_and_another_seed_does(tmp_path):
    for name, seed in (("one", 1), ("again", 1), ("other", 2)):
        sparring.train(SMALL, total_games=8000, seed=seed, out=tmp_path / name)  # Enough to use two threads.
    assert same_weights(tmp_path / "one", tmp_path / "again")
    assert not same_weights(tmp_path / "one", tmp_path / "other")


def test_a_runs_config_makes_the_same_run(run, tmp_path, command):
    status, out, _ = command(
        "train", "connect4", "--config", run / "config.toml", "--out", tmp_path / "copy", "--json"
    )
    assert status == 0
    assert json.loads(out)["steps"] == json.loads(out)["rating"]["steps"] == lines(run)[-1]["steps"]
    assert same_weights(run, tmp_path / "copy")


def test_flags_override_a_config_as_windows_saves_it(tmp_path, command):
    config = tmp_path / "mine.toml"
    config.write_bytes(
        'minutes = 9\r\nMethod = "a2c"\r\nlearning-rate = 0.5\r\nseed = 4\r\n'.encode("utf-8-sig")
    )
    flags = (
        "--steps",
        100,
        "--learning-rate",
        0.002,
        "--net",
        "mlp",
        "--layers",
        "32,16",
        "--importance-weights",
        "true",
    )
    assert command("train", SMALL, "--config", config, *flags, "--out", tmp_path / "run")[0] == 0
    stored = tomllib.loads((tmp_path / "run" / "config.toml").read_text())
    expected = {"method": "a2c", "seed": 4, "steps": 100, "learning_rate": 0.002, "layers": [32, 16]}
    assert stored.items() >= (expected | {"importance_weights": True}).items()
    assert "minutes" not in stored


@pytest.mark.parametrize("method", METHODS)
def test_every_method_logs_the_common_metrics(tmp_path, method):
    sparring.train("connect4", method=method, steps=2500, random_starts=0, out=tmp_path / "run")
    logged = lines(tmp_path / "run")
    assert all(line.keys() >= {"steps", "games", "seconds", "entropy", "distinct_games"} for line in logged)
    assert logged[0]["entropy_by_move"][0] == pytest.approx(np.log(7), abs=0.05)
    wanted = {
        "game_length",
        "gradient_norm",
        "kl",
        "min_probability",
        "entropy_win_in_one",
        "score_vs_punisher",
    }
    assert logged[0].keys() >= wanted | {
        "illegal_mass" if method == "labels" else "value_error",
        "mistake_rate",
    }


def test_metrics_by_hand():
    game = sparring.game("connect4")
    states = np.stack([game.position(moves).state for moves in ("121212", "12121", "")])
    assert has_win_in_one(game, states).tolist() == [True, False, False]
    assert divergence(np.array([[0.5, 0.5, 0]]), np.array([[0.9, 0.1, 0]])) == pytest.approx(0.5108, abs=1e-4)


def test_tensorboard_gets_the_metrics(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    sparring.train(SMALL, steps=1000, tensorboard=True, out=tmp_path / "run")
    events = EventAccumulator(str(tmp_path / "run" / "tensorboard")).Reload().Scalars("entropy")
    assert [event.value for event in events] == pytest.approx(
        [line["entropy"] for line in lines(tmp_path / "run")]
    )


def opponents_of(**settings):
    game = sparring.game(SMALL)
    trainer = Trainer(game, settings_for(game, {"method": "reinforce", "net": "mlp", **settings}), Ranks())
    return trainer, trainer.opponents


def test_a_frozen_copy_keeps_its_weights_until_it_is_refreshed():
    trainer, opponents = opponents_of(opponent="frozen", opponent_refresh=3)
    learner, first = (
        trainer.learner.network.weights()["output.weight"],
        opponents.copies[0].agent.network.weights()["output.weight"].copy(),
    )
    for _ in range(2):
        trainer.advance()
    assert np.array_equal(opponents.copies[0].agent.network.weights()["output.weight"], first)
    assert not np.array_equal(learner, first)
    trainer.advance()
    assert np.array_equal(opponents.copies[0].agent.network.weights()["output.weight"], learner)


def test_a_gate_refreshes_only_on_a_good_score():
    _, opponents = opponents_of(opponent="frozen", opponent_gate=0.6, opponent_refresh=1)
    first = opponents.copies[0]
    opponents.record(first, 0.55, 10_000)
    assert opponents.copies == [first]
    opponents.record(first, 0.7, 10_000)
    assert opponents.copies != [first]


def test_a_pool_favours_the_copies_that_the_learner_loses_to():
    _, opponents = opponents_of(opponent="pool", opponent_refresh=1, pool_size=3)
    hard = opponents.copies[0]
    opponents.record(hard, 0.1, 10_000)
    easy = opponents.copies[1]
    opponents.record(easy, 0.9, 10_000)
    rng = np.random.default_rng(0)
    picks = [opponents.choose(rng) for _ in range(300)]
    assert picks.count(hard) > 10 * picks.count(easy)
    opponents.record(hard, 0.1, 10_000)
    assert easy not in opponents.copies
    assert hard in opponents.copies


def test_train_never_overwrites(run, tmp_path, command):
    before = (run / "agent.safetensors").read_bytes()
    status, _, error = command("train", "connect4", "--steps", 10, "--out", run)
    assert (status, (run / "agent.safetensors").read_bytes()) == (2, before)
    assert "sparring resume" in error
    (tmp_path / "notes.txt").write_text("mine")
    assert command("train", "connect4", "--steps", 10, "--out", tmp_path)[0] == 2
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_runs_without_a_name_get_separate_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({sparring.train(SMALL, steps=10).folder for _ in range(2)}) == 2


def test_two_writers_cannot_hold_one_run(run):
    holder = RunWriter(run, new=False)
    with pytest.raises(sparring.UserError, match="Another process"):
        sparring.resume(run, steps=10**6)
    holder.close()


def test_resuming_a_finished_run_changes_nothing(run, command):
    before = lines(run)
    status, out, _ = command("resume", run)
    assert (status, lines(run)) == (0, before)
    assert "Nothing left to do" in out


@pytest.mark.parametrize("failing_call", [7, 8, 9, 10, 11, 12])
def test_a_full_disk_leaves_the_last_save(tmp_path, monkeypatch, command, failing_call):
    calls, fsync = iter(range(1000)), os.fsync

    def filling_up(descriptor):
        if next(calls) >= failing_call:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling_up)
        status, _, error = command(
            "train", SMALL, "--steps", 10**6, "--save-seconds", 1e-9, "--out", tmp_path / "run"
        )
    assert status == 2
    assert "No space left" in error
    assert_whole(tmp_path / "run")


def test_a_loss_that_is_not_finite_stops_the_run_and_leaves_the_last_good_save(tmp_path, monkeypatch):
    calls, objective = iter(range(1000)), Lookahead.objective
    with monkeypatch.context() as patch:
        patch.setattr(
            Lookahead,
            "objective",
            lambda self, batch: objective(
                self, batch._replace(weights=batch.weights * (1, np.nan)[next(calls) > 4])
            ),
        )
        with pytest.raises(sparring.UserError, match="not finite"):
            sparring.train(SMALL, steps=10**6, save_seconds=1e-9, out=tmp_path / "run")
    assert all(np.isfinite(array).all() for array in weights(tmp_path / "run").values())
    stored = sparring.open_run(tmp_path / "run")
    assert [found.name for found in diagnose(stored.config(), stored.metrics())] == ["not_finite"]
    assert "became infinite or NaN" in sparring.report(stored.folder).read_text(encoding="utf-8")
    assert_whole(tmp_path / "run")
    assert diagnose(stored.config(), stored.metrics()) == []


@pytest.mark.parametrize("net", ["pattern", "mlp"])
def test_an_absurd_learning_rate_ends_in_a_message(tmp_path, command, net):
    status, _, error = command(
        "train", SMALL, "--net", net, "--learning-rate", 1e30, "--out", tmp_path / "run"
    )
    assert status == 2
    assert "learning_rate" in error
    sparring.player(tmp_path / "run")


def test_snapshots_stay_within_their_budget_and_keep_the_latest(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MOST_SNAPSHOTS", 5)
    trainer, _ = opponents_of()
    keeper = RunWriter(tmp_path, new=True)
    keeper.save(*trainer.state(), trainer.agent)
    for steps in range(100, 3001, 100):
        keeper.snapshot(trainer.agent, steps)
    kept = list(keeper.run.snapshots())
    assert len(kept) == 5
    assert kept[0] < 1000
    assert kept[-1] == 3000


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("conect4", "Did you mean 'connect4'"),
        ("connect4 --method reinforc", "Did you mean 'reinforce'"),
        ("connect4 --learnig-rate 1", "Did you mean 'learning_rate'"),
        ("connect4 --entropy-bonus 1", "not a setting of lookahead"),
        ("connect4 --net resnt", "'resnet'"),
        ("connect4 --minutes -1", "minutes = -1"),
        ("connect4 --minutes nan", "finite"),
        ("connect4 --steps 0", "steps = 0"),
        ("connect4 --minutes 1 --steps 5", "only one of"),
        ("connect4 --epsilon 2", "epsilon = '2'"),
        ("connect4 --layers 100,32", "multiple of 64"),
        ("connect4 --opponent punishr", "Did you mean 'punisher'"),
        ("connect4 --device cuda:63", "no device cuda:63"),
        ("connect4 --device tpu", "it should be cpu, cuda, cuda:N"),
        ("connect4 --layers 4096,4096", "Choose smaller layers"),
        ("connect4 --net resnet --layers 4096,4096", "Choose smaller layers"),
        ("connect4 --config absent.toml", "absent.toml"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, command, arguments, said):
    status, out, error = command("train", *arguments.split(), "--out", tmp_path / "run")
    assert (status, out) == (2, "")
    assert said in error
    assert not (tmp_path / "run").exists()


def test_a_damaged_agent_or_one_for_another_game_is_named(run, tmp_path, command):
    status, _, error = command("match", "checkers", run, "random")
    assert status == 2
    assert "plays connect4, not checkers" in error
    cut = tmp_path / "cut.safetensors"
    cut.write_bytes((run / "agent.safetensors").read_bytes()[:-9])
    status, _, error = command("grade", cut)
    assert status == 2
    assert "damaged" in error


def test_a_run_of_an_own_game_never_imports_it_unasked(tmp_path, command, request):
    game = request.config.rootpath / "examples" / "tictactoe.py"
    sparring.train(game, steps=500, out=tmp_path / "run")
    status, _, error = command("resume", tmp_path / "run", "--steps", 1500)
    assert status == 2
    assert "--game" in error
    assert command("resume", tmp_path / "run", "--steps", 1500, "--game", game)[0] == 0


def test_every_setting_is_listed_with_a_meaning(command):
    for name in METHODS:
        listed = json.loads(command("settings", name, "--json")[1])
        assert listed.keys() == method_named(name).settings_type.model_fields.keys() - {
            "game",
            "method",
            "head_start",
        }


@pytest.mark.parametrize(
    ("flag", "said"), [("--opponent pool", "opponent is self"), ("--method ppo", "method is lookahead")]
)
def test_a_run_cannot_change_what_shapes_its_files(run, command, flag, said):
    status, _, error = command("resume", run, *flag.split())
    assert status == 2
    assert f"{said}, and cannot change" in error
