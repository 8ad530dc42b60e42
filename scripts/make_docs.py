"""Write the docs that are made from other files: three pages of the reference, and the lessons' notebooks.

They are kept in the repository, so that the docs also read well as plain files.
"""

import inspect
import json
import re
from pathlib import Path

import griffe

import sparring
from sparring.cli.main import build_app
from sparring.methods import METHODS, method_named
from sparring.methods.settings import Settings
from sparring.training.config import described

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
NOTICE = "<!-- scripts/make_docs.py writes this page from the source. -->"

# Classes that users are given by the public functions, and need not import.
RESULTS = (
    "training.loop.Status",
    "training.diagnoses.Diagnosis",
    "training.run.Run",
    "sweeps.results.Sweep",
    "sweeps.table.Row",
    "judge.match.Match",
    "judge.tournament.Tournament",
    "judge.grade.Grade",
    "judge.exploitability.Exploitability",
    "judge.solve.Solved",
    "judge.solve.Expected",
    "judge.analyse.Analysis",
    "judge.review.Review",
    "checker.check.CheckReport",
    "records.record.GameRecord",
    "export.formats.Exported",
)
# Members that only the library itself uses.
INTERNAL = {
    "Game": "players piece_view endgames training_defaults outside_solver moves_meant file_format "
    "repetition_key rules start_state layout cell_count",
    "Player": "progress state_size act_in_games one_game_at_a_time",
    "Position": "options repetitions",
    "Match": "evidence",
    "Observation": "result scores is_chance",
    **dict.fromkeys(
        ("Method", *METHODS.values()),
        "settings_type head plays_in_a_kernel horizon returns play before_learning objective gone_far_enough "
        "metrics state restore game settings replay alpha policy",
    ),
    "GameRecord": "turns_skipped move_number written_tags",
}


def commands_page():
    listing = build_app().generate_docs(include_hidden=False)
    commands = listing[listing.index("**Commands**:") :].replace("**Commands**:\n\n", "", 1)
    about = (
        "`sparring COMMAND --help` shows the same text. A mistake in a command ends it with a short message "
        "and\nthe exit status 2."
    )
    return f"# Commands\n\n{NOTICE}\n\n{about}\n\n{commands.strip()}\n"


def settings_page():
    def rows_of(kind):
        return described(kind.model_construct(game="", method=""))

    def table(rows):
        lines = (f"| `{name}` | {shown(row['default'])} | {row['meaning']} |" for name, row in rows.items())
        return "\n".join(["| setting | default | meaning |", "| --- | --- | --- |", *lines])

    def shown(value):
        text = f"{value:.10g}" if isinstance(value, float) else str(value).lower()
        return "" if value in (None, [], "") else f"`{text}`"

    shared = rows_of(Settings)
    parts = [
        "# Settings",
        NOTICE,
        "Each setting is a keyword of `sparring.train`, a key in `config.toml`, and a flag. The flag for\n"
        "`learning_rate` is `--learning-rate`. The [glossary](glossary.md) explains the terms.",
        "Some defaults [follow the game](methods.md#defaults-that-follow-the-game). To see them for one:",
        "```sh\nsparring settings ppo --game checkers\n```",
        "## Every method",
        table(shared),
    ]
    listed = []
    for method in METHODS:
        rows = rows_of(method_named(method).settings_type)
        repeated = [name for name, row in rows.items() if (name, row) in listed]
        own = {name: row for name, row in rows.items() if name not in (*shared, *repeated)}
        listed += own.items()
        changed = [
            f"`{name}` = {shown(rows[name]['default'])}"
            for name in shared
            if rows[name]["default"] != shared[name]["default"]
        ]
        parts += [f"## {method}", f"It changes these defaults: {', '.join(changed)}."]
        if repeated:
            parts.append(f"It shares these settings with the methods above: `{'`, `'.join(repeated)}`.")
        parts.append(table(own))
    return "\n\n".join(parts) + "\n"


def api_page():
    package = griffe.load("sparring", search_paths=[ROOT / "src"])
    public = [package[name].final_target for name in sorted(sparring.__all__, key=str.lower)]
    sections = {
        "Functions": [item for item in public if item.is_function],
        "Classes and constants": [item for item in public if not item.is_function],
        "Results": [package[path] for path in RESULTS],
    }
    parts = [
        "# Python API",
        NOTICE,
        "These names are in `sparring`, as in `sparring.train`. The exceptions are the classes under\n"
        "[Results](#results), which the functions return.",
        "A `GameLike` is anything that [`game`](#game) accepts, and a `PlayerLike` is anything that\n"
        "[`player`](#player) accepts. A `PathName` is a string or a `Path`. A `Progress` is a function\n"
        "that is called now and then with a label and the share of the work that is done. A `NetLike` is\n"
        "[your own network](../guides/own-network.md): its class, its .py file, or a list of those.",
    ]
    for title, items in sections.items():
        parts += [f"## {title}", *(part for item in items for part in api_entry(item))]
    return "\n\n".join(parts) + "\n"


def api_entry(item):
    if not item.docstring:
        raise ValueError(f"{item.path} is public, so it needs a docstring.")
    yield f"### {item.name}"
    if item.is_function:
        yield f"```text\n{signature(item)}\n```"
    yield item.docstring.value
    internal = INTERNAL.get(item.name, "").split()
    members = [m for name, m in item.members.items() if not name.startswith("_") and name not in internal]
    if members:
        yield "\n".join(map(member_line, members))


def signature(function):
    parameters, keywords_only = [], False
    for parameter in function.parameters:
        kind = parameter.kind.name
        if kind == "keyword_only" and not keywords_only:
            parameters.append("*")
            keywords_only = True
        text = f"{'**' * (kind == 'var_keyword')}{parameter.name}: {parameter.annotation}"
        if parameter.default is not None and kind != "var_keyword":
            text += f" = {default_of(function, parameter)}"
        parameters.append(text)
    one_line = f"{function.name}({', '.join(parameters)}) -> {function.returns}"
    listed = "".join(f"    {text},\n" for text in parameters)
    return one_line if len(one_line) <= 80 else f"{function.name}(\n{listed}) -> {function.returns}"


def default_of(function, parameter):
    """The value itself, where the source names a constant."""
    return repr(inspect.signature(getattr(sparring, function.name)).parameters[parameter.name].default)


def member_line(member):
    if member.is_function:
        names = [parameter.name for parameter in member.parameters if parameter.name not in ("self", "cls")]
        head = f"{member.name}({', '.join(names)})"
    else:
        head = f"{member.name}: {member.annotation}" if member.annotation else member.name
        if isinstance(member.value, str):  # A default that is a plain literal.
            head += f" = {member.value}"
    about = f" — {' '.join(member.docstring.value.split())}" if member.docstring else ""
    return f"- `{head}`{about}"


def notebook(page):
    """Each Python block of the page becomes a code cell, and the text between them a Markdown cell."""
    cells = []
    for index, text in enumerate(re.split(r"```python\n(.*?)```", page.read_text("utf-8"), flags=re.DOTALL)):
        if text.strip():
            code = {"cell_type": "code", "execution_count": None, "outputs": []}
            kind = code if index % 2 else {"cell_type": "markdown"}
            source = text.strip().splitlines(keepends=True)
            cells.append(kind | {"id": f"cell-{index}", "metadata": {}, "source": source})
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    content = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(content, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def generated():
    pages = {"commands": commands_page(), "settings": settings_page(), "api": api_page()}
    files = {DOCS / "reference" / f"{name}.md": text for name, text in pages.items()}
    return files | {page.with_suffix(".ipynb"): notebook(page) for page in DOCS.glob("lessons/*.md")}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
