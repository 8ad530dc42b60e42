"""A hash of all the source that a kernel may depend on."""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# Parsing every file would slow each start. An indented import binds no name that a kernel can use.
_FROM = re.compile(r"^from (sparring\b[\w.]*|\.[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_IMPORT = re.compile(r"^import (sparring\b[\w.]*)", re.MULTILINE)
# Where code is kept has no bearing on what it does.
_IRRELEVANT = Path(__file__).with_name("cache.py")


@cache
def stamp(source: Path) -> str:
    """A hash of a file and of every module of this package that it imports, however indirectly."""
    reached, waiting = {source, _IRRELEVANT}, [source]
    while waiting:
        new = _read(waiting.pop())[1] - reached
        reached |= new
        waiting += new
    return sha256(b"".join(sorted(_read(path)[0] for path in reached - {_IRRELEVANT}))).hexdigest()


def imported_files(source: Path, text: str) -> Iterator[Path]:
    """The files of this package that `text`, the content of `source`, imports at its top level."""
    modules = [_ROOT.joinpath(*name.split(".")) for name in _IMPORT.findall(text)]
    for name, members in _FROM.findall(text):
        dots = len(name) - len(name.lstrip("."))
        module = (source.parents[dots - 1] if dots else _ROOT).joinpath(*name.split("."))
        modules.append(module)
        if module.is_dir():  # What is taken from a package may be a module itself.
            modules += [module / member for member in re.findall(r"\w+", members)]
    for module in modules:
        yield from filter(Path.is_file, (module.with_suffix(".py"), module / "__init__.py"))


@cache
def _read(source: Path) -> tuple[bytes, frozenset[Path]]:
    content = source.read_bytes()
    return sha256(content).digest(), frozenset(imported_files(source, content.decode(errors="replace")))
