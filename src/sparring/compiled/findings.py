"""What compiling a user's function shows about its lines: which block it, and which allocate."""

import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from numba import types
from numba.core import ir


class Blocker(NamedTuple):
    file: str
    line: int
    problem: str
    advice: str
    is_mistake: bool = False
    """Whether plain Python would fail there too."""


IN_GENERAL = "Use numbers, tuples, lists, NumPy arrays, loops, and functions of your own."
NO_TEXT = "Use a string only as a label, to compare or to look up. Or use numbers."
NO_MEMORY = "Keep all that changes in the state, or in a local variable."
# For what a problem mentions, what to write in its place. The first match counts.
_ADVICE = {
    r"print|breakpoint|input|pdb|logg": "Delete it once you have finished debugging.",
    r"sorted\(.*key=": "Sort a list of `(key, item)` pairs.",
    r"UNPACK_EX": "In place of `first, *rest = row`, write `row[0]` and `row[1:]`.",
    r"\*args": "Pass the arguments one by one, or write the loop out.",
    r"DictType\[undefined": "Start the dict with one entry, so that its type is known, or use a list.",
    r"isinstance": "Compare with `==` or `is None`.",
    r"`bin`|bit_count": "Count bits in a loop: `while bits: bits &= bits - 1`.",
    r"Cannot unify.*phi": "Give both sides of `and`, `or` or `if ... else` one type.",
    r"\(set.*constant dict|constant dict.*set\(": "Write `set(CONSTANT)`, or test each item with `in`.",
    r"Counter|defaultdict|a dict with a default": "Count in a list, or use a plain dict's `get`.",
    r"itertools": "Write the loops out, or work the list out once at the top level of the file.",
    r"setitem.*(constant|readonly)|'(append|add|pop|update|setdefault)' of type constant": NO_MEMORY,
    r"Cannot unify|unify return": "Give the variable, or the function's result, one type on every path.",
    r"list\(undefined\)|imprecise type": "Put an item in the list, so that its type is known.",
    r"get(item|iter).*Tuple\(": "Its items differ in type. Make it a top-level constant, or unpack it.",
    r"64 bits": "Split it into numbers of at most 63 bits.",
    r"string|unicode|`(str|chr|ord|repr|format)`": NO_TEXT,
    r"class|object": "Keep the object's fields in numbers, tuples or arrays, and make its methods functions.",
    r"numpy|array\(": "Write it as a loop over the array.",
}
# How Numba cites a line, in `File "game.py", line 7` and in `During: typing of call at game.py (7)`.
_CITED = re.compile(r'^File "(.+)", line (\d+)|(?:^During: .*? at|Raised from) (.+) \((\d+)\)', re.MULTILINE)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_VIEWS = {"reshape", "ravel", "view", "transpose", "asarray", "diagonal", "flip", "flipud", "fliplr"}
_VIEWS |= {"pop", "present"}


def advised(file: str, line: int, problem: str) -> Blocker:
    advice = next((advice for words, advice in _ADVICE.items() if re.search(words, problem)), IN_GENERAL)
    return Blocker(file, line, problem, advice)


def from_error(error: Exception, function: Any) -> Blocker:
    """The gist of Numba's pages of text, at the first line of the function's file that they cite."""
    text, code = _COLOURS.sub("", str(error)), function.__code__
    lines = (line.strip() for line in text.splitlines())
    gist = next((line for line in lines if line and not line.startswith("Failed in")), type(error).__name__)
    if call := re.search(r">>> (.+)", text):
        gist = f"No compiled form of {call[1]} exists"
    gist = re.sub(r"make_function\(.*\)(?=\))", "lambda", gist)
    gist = re.sub(r"Literal\[\w+\]\((.*?)\)|<iv=.*?>+| from '.*?'|, defined at .*| at 0x\w+", r"\1", gist)
    cited = [(found[1] or found[3], int(found[2] or found[4])) for found in _CITED.finditer(text)]
    if place := getattr(error, "loc", None):
        cited.append((place.filename, place.line))
    own = os.path.abspath(code.co_filename)  # noqa: PTH100 (follow no link)
    line = next((line for file, line in cited if os.path.abspath(file) == own), code.co_firstlineno)  # noqa: PTH100
    return advised(code.co_filename, line, gist.partition("Raised from")[0].rstrip(". ") + ".")


def allocating_lines(function_ir: Any, kinds: Any) -> Iterator[int]:
    """The lines of a typed function that make an array, a list, a set or a dict."""
    for block in function_ir.blocks.values():
        for step in block.find_insts(ir.Assign):
            made = kinds.get(step.target.name)
            is_container = isinstance(made, types.Array | types.List | types.Set | types.DictType)
            if is_container and isinstance(step.value, ir.Expr) and _makes_anew(step.value, kinds):
                yield step.loc.line


def _makes_anew(expression: Any, kinds: Any) -> bool:
    if expression.op == "call":
        callee = kinds[expression.func.name]
        name = str(getattr(callee, "typing_key", callee))
        return not isinstance(callee, types.Dispatcher) and not _VIEWS & set(re.findall(r"[a-z]+", name))
    if expression.op in ("getitem", "static_getitem"):
        variable = expression.index if expression.op == "getitem" else expression.index_var
        copying = types.SliceType if isinstance(kinds[expression.value.name], types.List) else types.Array
        return variable is not None and isinstance(kinds[variable.name], copying)
    return expression.op in ("build_list", "build_set", "build_map", "arrayexpr", "binop", "unary")
