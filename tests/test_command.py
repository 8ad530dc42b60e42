import re
import subprocess
import sys

import pytest

from sparring.cli.judging import print_table
from sparring.cli.main import COMMANDS


def test_help_loads_no_heavy_library():
    script = "import sys; from sparring.cli.main import main; main(['--help']); print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for name, function in COMMANDS.items():
        assert re.search(rf"{name} +{function.__doc__[:20]}", out)
    assert not {"torch", "numba", "numpy"} & set(out.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_takes_json(command, name):
    status, out, _ = command(name, "--help")
    assert status == 0
    assert "--json" in out or name in ("play", "engine")  # A dialogue has no one result.


@pytest.mark.parametrize(
    ("arguments", "said"), [("trian", "train"), ("train", "game"), ("train connect4 --steps many", "many")]
)
def test_a_mistyped_command_line_is_explained(command, arguments, said):
    status, _, error = command(*arguments.split())
    assert status == 2
    assert said in error.lower()


def test_a_table_keeps_all_of_its_text_as_text(capsys):
    wide = "long " * 40 + "end"
    print_table(["[b]name", "unused", "n"], [["[red]:smile:", "", "7"], [wide, "", "100"]])
    assert capsys.readouterr().out.splitlines() == [
        f"{'[b]name':203}    n",
        f"{'[red]:smile:':203}    7",
        f"{wide}  100",
    ]
