"""Reading and running the examples in the docs. docs/writing-docs.md has the rules."""

import ast
import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from sparring.cli.main import build_app, main
from sparring.methods import METHODS, method_named

FENCED = re.compile(
    r"^(?:<!-- (not run|file): ([^\n]+) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)
NOT_CODE = ("text", "console", "json", "toml")


class Block(NamedTuple):
    mark: str
    """`not run`, `file` or nothing."""
    detail: str
    """The reason, or the file's name."""
    language: str
    text: str


def blocks_in(path):
    content = path.read_text(encoding="utf-8")
    if path.suffix != ".ipynb":
        return [Block(*found) for found in FENCED.findall(content)]
    cells = [cell for cell in json.loads(content)["cells"] if cell["cell_type"] == "code"]
    return [Block("", "", "python", "".join(cell["source"])) for cell in cells]


def run_block(block, names):
    if block.mark == "file":
        Path(block.detail).write_text(block.text, encoding="utf-8")
    elif block.language == "python" and block.mark:
        ast.parse(block.text)
    elif block.language == "python":
        run_python(block.text, names)
    elif block.language == "sh":
        for line in block.text.replace("\\\n", "").splitlines():
            (parse_command if block.mark else run_command)(shlex.split(line, comments=True))
    else:
        assert block.language in NOT_CODE, f"Say what language this block is in:\n{block.text}"


def run_python(text, names):
    """An expression whose comment is a literal must equal that literal."""
    path = Path(f"block{len(list(Path().glob('block*.py')))}.py").resolve()
    path.write_text(text, encoding="utf-8")  # The compiler of games reads their source.
    lines = text.splitlines()
    for statement in ast.parse(text).body:
        comment = lines[statement.end_lineno - 1].partition("  # ")[2]
        if isinstance(statement, ast.Expr) and is_literal(comment):
            value = eval(compile(ast.Expression(statement.value), path, "eval"), names)
            assert value == ast.literal_eval(comment), f"{ast.unparse(statement)} is {value!r}, not {comment}"
        else:
            exec(compile(ast.Module([statement], []), path, "exec"), names)


def is_literal(text):
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError):
        return False
    return True


def run_command(words):
    if words:
        assert words[0] == "sparring", f"Only sparring's commands are run, so mark the block of {words}."
        assert main(words[1:]) == 0, words


def parse_command(words):
    """Also where another program starts sparring, as in `torchrun -m sparring`."""
    if "sparring" in words:
        _, arguments, _ = build_app().parse_args(words[words.index("sparring") + 1 :], exit_on_error=False)
        known = {name for method in METHODS for name in method_named(method).settings_type.model_fields}
        assert {name.replace("-", "_") for name in arguments.arguments.get("setting", ())} <= known
