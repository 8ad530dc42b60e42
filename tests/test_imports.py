"""What never needs PyTorch, which takes seconds to import. An import contract holds the source to it."""

import subprocess
import sys

import sparring

WITHOUT_PYTORCH = """
import sys
sys.modules["torch"] = None  # Importing it now raises.
import sparring, sparring.web.server
from sparring.cli.main import main

run = sparring.train("connect4", steps=2000, out="pattern").folder
for agent in (str(run), sys.argv[1]):
    for command in (["grade", agent], ["analyse", agent + "@20", "44"], ["play", agent, "--side", "second"]):
        assert main(command) == 0
    assert main(["match", "connect4", agent, "random", "--games", "4"]) == 0
"""


def test_the_default_training_and_playing_a_pattern_or_mlp_agent_need_no_pytorch(tmp_path):
    mlp = sparring.train("connect4", method="reinforce", net="mlp", steps=100, out=tmp_path / "mlp").folder
    script = [sys.executable, "-c", WITHOUT_PYTORCH, mlp]
    done = subprocess.run(script, cwd=tmp_path, input="quit\n", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
