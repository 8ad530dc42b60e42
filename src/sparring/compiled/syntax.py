"""Finding the source of a function, as a syntax tree."""

import ast
import copy
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType


def definition_of(code: CodeType) -> ast.FunctionDef | None:
    """A tree that is the caller's to change. None if the source is lost, or has changed since it was run."""
    linecache.checkcache(code.co_filename)
    tree, codes = _parse("".join(linecache.getlines(code.co_filename)))
    # A notebook's cell never changes, but it is compiled statement by statement, to slightly other code.
    if code not in codes and Path(code.co_filename).is_file():
        return None
    found = [node for node in tree if _name_and_line(node) == (code.co_name, code.co_firstlineno)]
    if len(found) != 1:
        return None
    node = copy.deepcopy(found[0])
    if isinstance(node, ast.FunctionDef):
        return node
    definition = statement("def anonymous(): pass", node)
    assert isinstance(definition, ast.FunctionDef)
    definition.args, definition.body = node.args, [ast.copy_location(ast.Return(node.body), node)]
    return definition


def statement(template: str, place: ast.AST, **parts: ast.AST | list[ast.stmt]) -> ast.stmt:
    """`template` as if written at `place`, with each name in `parts` replaced by that part."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> object:
            return parts.get(node.id, node)

        def visit_Expr(self, node: ast.Expr) -> object:
            is_block = isinstance(node.value, ast.Name) and node.value.id in parts
            return self.visit(node.value) if is_block else self.generic_visit(node)

    tree = ast.parse(template).body[0]
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    filled: ast.stmt = Fill().visit(tree)
    return filled


def expression(template: str, place: ast.AST, **parts: ast.AST) -> ast.expr:
    filled = statement(f"_ = {template}", place, **parts)
    assert isinstance(filled, ast.Assign)
    return filled.value


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


@lru_cache(8)
def _parse(source: str) -> tuple[list[ast.FunctionDef | ast.Lambda], set[CodeType]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They were given when the file was run.
            tree = ast.parse(source)
            code = compile(tree, "", "exec", dont_inherit=True)
    except SyntaxError:
        return [], set()
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.Lambda)]
    return functions, set(codes_in(code))


def _name_and_line(node: ast.FunctionDef | ast.Lambda) -> tuple[str, int]:
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    return node.name, min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
