import json
import linecache
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparring
from sparring.sweeps import parcel, runner
from sparring.sweeps.grid import grid, split_values
from sparring.sweeps.runner import Variant, jobs_for, run_jobs
from sparring.sweeps.sources import source_of

SHARED = {"net": "mlp", "layers": "16", "steps": 3000}
FLAGS = [f"--{key}={value}" for key, value in SHARED.items()]


def on_a_thread(patch):
    """Starting a process takes seconds. tests/test_studies.py kills and interrupts real ones."""
    patch.setattr(runner, "process_pool", ThreadPoolExecutor)
    patch.setattr(runner, "core_count", lambda: 1)


@pytest.fixture
def quick(monkeypatch):
    on_a_thread(monkeypatch)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        on_a_thread(patch)
        vary = {"learning_rate": [0, 1e30, 0.01, 0.003]}
        return sparring.sweep("connect4", vary, seeds=2, out=tmp_path_factory.mktemp("sweep"), **SHARED)


@pytest.fixture
def copy(swept, tmp_path):
    return Path(shutil.copytree(swept.folder, tmp_path / "copy"))


def words(path):
    return path.read_text(encoding="utf-8").partition("</main>")[0]


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*=0*/agent.safetensors")}


def test_four_values_by_two_seeds_are_ranked_and_a_run_that_diverges_sinks_no_other(swept):
    assert [row.rank for row in swept.table] == [1, 2, 3, None]
    assert [swept.values[row.arm] for row in swept.table[2:]] == [
        {"learning_rate": 0},
        {"learning_rate": 1e30},
    ]
    for row in swept.table[:3]:
        configs = [sparring.open_run(run).config() for run in row.runs]
        assert [config["seed"] for config in configs] == [0, 1]
        assert {config["learning_rate"] for config in configs} == {swept.values[row.arm]["learning_rate"]}
        assert row.elo == pytest.approx(sum(row.elos) / 2) and row.interval[0] < row.elo < row.interval[1]
    assert sum(row.elo for row in swept.table[:3]) == pytest.approx(0, abs=1e-3)
    assert len(swept.failures) == 2 and "1e+30 failed on 2 of 2 seeds" in swept.warnings[-1]
    page = words(swept.report)
    assert "within the noise" in page and "not finite" in page and '"fill": "toself"' in page


def test_the_command_goes_on_in_any_spelling_and_adds_values_and_seeds(swept, copy, command, quick):
    before, start = stamps(copy), ("sweep", "connect4", "--out", copy, *FLAGS)
    status, out, _ = command(*start, "--vary", "Learning-Rate=1e-2, 3e-3,0.0", "--seeds", 2, "--json")
    assert status == 0 and [row["elo"] for row in json.loads(out)["table"]] == [r.elo for r in swept.table]
    status, out, _ = command(*start, "--vary", "learning_rate=0.01,0.02", "--seeds", 3)
    rows = [line.split() for line in out.splitlines()[1:5]]
    assert status == 0 and [row[0] for row in rows] == list("1234") and "95% interval" in out
    assert {row[1].partition("=")[2] for row in rows} == {"0", "0.003", "0.01", "0.02"}
    assert before.items() < stamps(copy).items() and len(stamps(copy)) == 6 + 1 + 3


def test_an_unfinished_run_is_left_out_of_the_report_and_then_finished(swept, copy, quick):
    run = copy / swept.table[0].runs[1].name
    (run / runner.FINISHED).unlink()
    page = words(sparring.report(copy))
    assert "not finished: 1 of learning_rate" in page and "own last rating" in page
    again = sparring.sweep("connect4", {"learning_rate": "0.01,0.003"}, seeds=2, out=copy, **SHARED)
    assert again.table[0].elos == swept.table[0].elos
    assert words(sparring.report(copy)) == words(swept.report)


def test_a_damaged_agent_costs_only_its_own_run(swept, copy, quick):
    run = copy / swept.table[0].runs[1].name
    (run / "agent.safetensors").write_bytes(b"damaged")
    (copy / "outcome.json").write_text("damaged")
    again = sparring.sweep("connect4", {"learning_rate": [0]}, seeds=2, out=copy, **SHARED)
    assert list(again.failures) == [run.name] and sum(len(row.elos) for row in again.table) == 5
    assert any("may flatter it" in warning for warning in again.warnings)


def test_a_report_of_several_runs_groups_their_seeds(swept, tmp_path):
    runs = [*swept.table[0].runs, *swept.table[2].runs]
    runs[1] = shutil.copytree(runs[1], tmp_path / "from-before-head-starts")
    settings = (runs[1] / "config.toml").read_text()
    (runs[1] / "config.toml").write_text(settings.replace("record_epochs = 4", ""))
    twin = shutil.copytree(runs[0], tmp_path / "twin")
    results = words(sparring.report([*runs, twin], tmp_path)).partition("</table>")[0]
    assert results.count("-seed0 + 1 more") == 2 and "<td>twin</td>" in results and "95% interval" in results


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Say what to vary"),
        ("--vary epochs", "one or more values"),
        ("--vary epochs=1,,2", "Cannot read"),
        ("--vary layers=[8,8", "Cannot read"),
        ("--vary epoch=1,2", "Did you mean 'epochs'"),
        ("--vary epoch=default", "not a setting"),
        ("--vary epochs=1,2,none", "With epochs=none: Bad setting"),
        ("--vary discount=0.5,5e-1", "discount=0.5 is given twice"),
        ("--vary epochs=1,default", "epochs=1 is given twice"),
        ("--vary epochs=1 --vary epochs=2", "varied twice"),
        ("--vary batch-size=1 --vary batch_size=2", "varied twice"),
        ("--vary epochs=1,2 --epochs 3", "both varied and given"),
        ("--vary steps=10,20 --minutes 1", "only one of minutes"),
        ("--vary seed=1,2", "--seeds N"),
        ("--vary epochs=1,2 --seeds 0", "--seeds must be"),
        ("--vary method=lookahead,nothing", "Unknown method"),
        ("--vary positions=default,absent.txt", "With positions=absent.txt"),
        ("--vary records=[absent.txt,b.txt]", "With records=[absent.txt,b.txt]"),
        ("--vary opponent=self,nobody --net mlp", "Unknown player"),
        ("--vary layers=8,[4096" + ",4096" * 9 + "] --net mlp", "weights"),
        (" ".join(f"--vary {key}=1,2,3,4,5,6" for key in ("games", "epochs", "steps")), "216 combinations"),
    ],
)
def test_mistakes_are_named_before_any_run_starts(arguments, cause, command, tmp_path):
    status, _, errors = command("sweep", "connect4", "--out", tmp_path / "new", *arguments.split())
    assert status == 2 and cause in errors and not (tmp_path / "new").exists()


def test_another_sweep_is_refused_and_nothing_is_lost(swept, tmp_path):
    before = {path: path.read_bytes() for path in swept.folder.glob("*.*") if path.is_file()}
    for game, vary, changes, cause in (
        ("connect4", "learning_rate", {"steps": 4000}, "has steps=3000, not steps=4000"),
        ("connect4", "learning_rate", {"epochs": 2}, "has epochs=default, not epochs=2"),
        ("connect4", "epsilon", {}, "varies learning_rate, not epsilon"),
        ("connect4:6x5", "learning_rate", {}, "plays connect4, not"),
    ):
        with pytest.raises(sparring.UserError, match=cause):
            sparring.sweep(game, {vary: [0.5]}, out=swept.folder, **SHARED | changes)
    assert all(path.read_bytes() == content for path, content in before.items())
    with pytest.raises(sparring.UserError, match="neither empty nor a sweep"):
        sparring.sweep("connect4", {"epochs": [1]}, out=swept.table[0].runs[0], **SHARED)


def test_a_file_that_changed_is_refused(swept, tmp_path, quick):
    agents = [shutil.copy(run / "agent.safetensors", tmp_path / run.name) for run in swept.table[0].runs]
    settings = SHARED | {"steps": 50, "seeds": 1, "out": tmp_path / "sweep", "opponent": str(agents[0])}
    result = sparring.sweep("connect4", {"epochs": [1]}, **settings)
    assert result.table[0].interval is None and "own last rating" in result.rated_by
    shutil.copy(agents[1], agents[0])
    with pytest.raises(sparring.UserError, match=r"before .*seed0 was changed"):
        sparring.sweep("connect4", {"epochs": [1, 2]}, **settings)


def test_values_win_over_a_config_file_and_displace_what_they_contradict():
    vary = {"net": "mlp,pattern", "total_games": [5], "layers": "[8,4],default"}
    points = grid(sparring.game("connect4"), vary, {}, {"minutes": 1, "epochs": 2, "seed": 7})
    assert [point.label for point in points[:2]] == [
        "net=mlp total_games=5 layers=[8,4]",
        "net=mlp total_games=5 layers=[128,64]",
    ]
    assert len(points) == 4 and all(point.shared == {"epochs": 2} for point in points)


@given(
    st.lists(st.lists(st.text("a1.-/\\:@=", min_size=1), min_size=1), min_size=1),
    st.sampled_from(["[]", "()"]),
)
def test_values_come_back_as_they_were_written(values, brackets):
    texts = [",".join(parts) for parts in values]
    written = ", ".join(text.join(brackets) if "," in text else text for text in texts)
    assert split_values(written) == texts


class Fatal:
    def __reduce__(self):
        return os._exit, (1,)


def test_a_worker_that_dies_takes_only_its_own_run(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "core_count", lambda: 1)
    variants = {
        "dies": Variant("", {"steps": Fatal()}),
        "follows": Variant("", {}, after="dies"),
        "lives": Variant("", SHARED | {"steps": 50}),
    }
    failures = run_jobs(jobs_for("connect4", variants, [0], tmp_path), None)
    assert [run.name for run in failures] == ["dies-seed0", "follows-seed0"]
    assert "process died" in failures[tmp_path / "dies-seed0"] and runner.is_finished(
        tmp_path / "lives-seed0"
    )


def test_a_class_that_no_worker_could_import_travels_with_its_source(monkeypatch):
    source, cell = "class Mine:\n    def answer(self):\n        return 42\n", ModuleType("a_cell")
    monkeypatch.setitem(sys.modules, "a_cell", cell)
    linecache.cache["<cell 1>"] = len(source), None, source.splitlines(True), "<cell 1>"
    exec(compile(source, "<cell 1>", "exec"), vars(cell))
    sent = parcel.Parcel.of({"net": cell.Mine}, [cell.Mine])
    del sys.modules["a_cell"], linecache.cache["<cell 1>"]
    assert sent.opened()["net"]().answer() == 42 and linecache.getline("<cell 1>", 3).strip() == "return 42"


OWN = """
import sparring
from torch import nn

class Plain(nn.Module):
    def __init__(self, shape, outputs):
        super().__init__()
        self.layers = nn.Sequential(nn.Flatten(), nn.Linear(shape[0] * shape[1] * shape[2], outputs))

    def forward(self, boards):
        return self.layers(boards)

class Mine(sparring.Method):
    bonus = 0.05

    def loss(self, batch):
        self.log(my_bonus=self.bonus)
        return -(batch.returns * batch.log_probabilities + self.bonus * batch.entropies).mean()
"""


def test_a_users_own_network_method_and_setting_are_swept_resumed_and_rated(tmp_path, monkeypatch, quick):
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)
    vary = {"net": "mlp,own.py:Plain", "bonus": [0.5]}
    arguments = {"method": "own.py:Mine", "steps": 100, "seeds": 1, "out": "sweep"}
    result = sparring.sweep("connect4", vary, **arguments)
    assert {row.label for row in result.table if row.rank} == {
        "net=mlp bonus=0.5",
        "net=own.py:Plain bonus=0.5",
    }
    assert 'id="my_bonus"' in words(result.report)
    for row in result.table:
        assert sparring.open_run(row.runs[0]).metrics()[-1]["my_bonus"] == 0.5
        (row.runs[0] / runner.FINISHED).unlink()
    Path("own.py").write_text(OWN + "# A comment, and a class that is not used.\nclass Other:\n    pass\n")
    assert not sparring.sweep("connect4", vary, **arguments).failures
    Path("own.py").write_text(OWN.replace("return -(", "return ("))
    with pytest.raises(sparring.UserError, match=r"before own\.py:Mine was changed"):
        sparring.sweep("connect4", vary, **arguments)
    Path("own.py").write_text(OWN.replace("outputs))", "outputs + 1))"))
    with pytest.raises(sparring.UserError, match=r"With net=own\.py:Plain.*must return the shape"):
        sparring.sweep("connect4", vary, **arguments)


def test_a_file_whose_runs_all_failed_can_be_mended(tmp_path, quick):
    (file := tmp_path / "own.py").write_text(
        OWN.replace("self.log(", "assert self.steps_trained < 400; self.log(")
    )
    arguments = {"method": file, "net": "mlp", "steps": 600, "seeds": 1, "out": tmp_path / "sweep"}
    with pytest.raises(sparring.UserError, match=r"Every run failed.*own\.py, line \d+"):
        sparring.sweep("connect4", {"bonus": [0]}, **arguments)
    file.write_text(OWN)
    assert sparring.sweep("connect4", {"bonus": [0]}, **arguments).table[0].figures["steps"].mean >= 600


def test_a_class_that_is_defined_again_in_a_notebook_counts_as_changed_only_if_it_differs():
    def source(number, text):
        name, cell = f"<cell {number}>", {"__name__": "__main__"}
        linecache.cache[name] = len(text), None, text.splitlines(True), name
        exec(compile(text, name, "exec"), cell)
        return source_of(cell["Mine"])

    first = "class Mine:\n    rate = 1\n    def loss(self):\n        return 2\n"
    texts = first, f"# Again.\n{first}", first.replace("1", "3"), first.replace("2", "3")
    names, digests = zip(*(source(*each) for each in enumerate(texts, 10)), strict=True)
    assert set(names) == {"Mine"} and digests[0] == digests[1] and len(set(digests)) == 3


def test_a_head_start_can_be_varied(swept, tmp_path, command, quick):
    earlier, games, starts = swept.table[0].runs[0], tmp_path / "games.txt", tmp_path / "starts.txt"
    sparring.match("connect4", "random", "random", 4, save=games)
    starts.write_text("44\n")
    flags = "--records", games, games, "--positions", starts, "--steps", 50, "--seeds", 1, "--net", "mlp"
    vary = "--vary", f"start_from=default,{earlier}"
    status, out, errors = command("sweep", "connect4", *vary, *flags, "--out", tmp_path / "sweep", "--json")
    assert status == 0, errors
    configs = [sparring.open_run(row["runs"][0]).config() for row in json.loads(out)["table"]]
    assert {(*each["layers"], "start_from" in each) for each in configs} == {(128, 64, False), (16, True)}
    assert "start from the 1 position" in words(tmp_path / "sweep" / "report.html")
