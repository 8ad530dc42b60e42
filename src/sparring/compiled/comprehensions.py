"""Comprehensions, and the built-in functions that consume them, as functions with plain loops."""

import ast
from collections.abc import Set

from sparring.compiled.syntax import statement

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp

# What comes before the loops, what they do with each ITEM, and what follows them.
LOOPS = {
    "list": ("_result_ = []", "_result_.append(ITEM)", "return _result_"),
    "set": ("_result_ = set()", "_result_.add(ITEM)", "return _result_"),
    "sum": ("_result_ = 0", "_result_ = _result_ + ITEM", "return _result_"),
    "all": ("pass", "if not _truth_(ITEM): return False", "return True"),
    "any": ("pass", "if _truth_(ITEM): return True", "return False"),
    "next": ("pass", "return ITEM", "raise ValueError"),
    "next or default": ("pass", "return ITEM", "return _default_"),
}
# For these an ITEM is a key and what it is the key of.
for _name, _beats in (("min", "<"), ("max", ">")):
    _keep = (
        f"for _pair_ in (ITEM,):\n if not _best_ or _pair_[0] {_beats} _best_[-1][0]: _best_.append(_pair_)"
    )
    LOOPS[_name] = "_best_ = []", _keep, "return _best_[-1][1]"
    LOOPS[f"{_name} or default"] = "_best_ = []", _keep, "return _best_[-1][1] if _best_ else _default_"


def as_function(
    name: str, consumer: str, node: Comprehension, variables: Set[str]
) -> tuple[ast.stmt, list[str]]:
    """The definition, and the `variables` that it takes after the first iterable and any default."""
    before, each, after = LOOPS[consumer]
    body = statement(each, node.elt, ITEM=node.elt)
    for loop in reversed(node.generators):
        for test in reversed(loop.ifs):
            body = statement("if TEST: BODY", test, TEST=test, BODY=body)
        items = {} if loop is node.generators[0] else {"_items_": loop.iter}
        body = statement("for TARGET in _items_: BODY", node, TARGET=loop.target, BODY=body, **items)
    read = {part.id for part in ast.walk(body) if isinstance(part, ast.Name)}
    taken = sorted((read & variables) - bound_in(body))
    parameters = ", ".join(["_items_", *["_default_"] * ("_default_" in after), *taken])
    template = f"def {name}({parameters}):\n {before}\n BODY\n {after}"
    return statement(template, node, BODY=body), taken


def bound_in(tree: ast.AST) -> set[str]:
    """The names that get a value anywhere inside."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.arg(arg=name)
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
            ):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
    return names
