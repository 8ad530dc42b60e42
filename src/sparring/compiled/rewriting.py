"""Rewriting a user's function, as people write Python, into the Python that Numba compiles.

Each line keeps its number. What is reached through `self`, a class or a module becomes a global of its own.
"""

import ast
import builtins
import copy
import itertools
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from sparring.compiled import idioms
from sparring.compiled.comprehensions import Comprehension, as_function, bound_in
from sparring.compiled.findings import NO_MEMORY, NO_TEXT, Blocker, advised
from sparring.compiled.syntax import definition_of, expression, statement

_KNOWN_TO_NUMBA = {"numba", "numpy", *sys.stdlib_module_names}
_UNKNOWN = object()
# Numba takes some of these, but does not do what Python does.
_REFUSED_CALLS = {"print", "breakpoint", "input", "str", "repr", "chr", "format"}
_REFUSED_SYNTAX: dict[Any, tuple[str, str]] = {
    ast.NamedExpr: ("`:=`", "Assign on a line of its own."),
    ast.JoinedStr: ("an f-string", NO_TEXT),
    ast.Global: ("`global`", NO_MEMORY),
    ast.Try: ("`try`", "Test for the case with `if`."),
    ast.With: ("`with`", "Move it out of the rules."),
    ast.Import | ast.ImportFrom: ("`import` in a function", "Move it to the top of the file."),
    ast.ClassDef: ("`class` in a function", "Use tuples."),
}
# Calls with one argument, A.
_CALLS = {
    "len": "len(A)",
    "tuple": "_frozen_(list(A))",
    "reversed": "_backwards_(A)",
    "copy.copy": "A.copy()",
    "copy.deepcopy": "_deep_copy_(A)",
    "collections.deque": "list(A)",
}
_COMPARISONS = {
    ast.Eq: "_equal_(A, B)",
    ast.NotEq: "_unequal_(A, B)",
    ast.In: "_is_in_(A, B)",
    ast.NotIn: "not _is_in_(A, B)",
}
IDIOMS = {f"_{name}_": getattr(idioms, name) for name in idioms.__all__}


@dataclass
class Rewritten:
    function: FunctionType
    blockers: list[Blocker] = field(default_factory=list)
    uses: list[tuple[str, str, int]] = field(default_factory=list)
    """Each global that is read: its name now, how the user wrote it, and the line."""
    helpers: list[FunctionType] = field(default_factory=list)
    """The functions that were made of its comprehensions."""


def known_to_numba(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    return module.partition(".")[0] in _KNOWN_TO_NUMBA or module == idioms.__name__


def rewrite(given: FunctionType | MethodType) -> Rewritten | None:
    """A method becomes a function without `self`. None if the source cannot be found."""
    function = given.__func__ if isinstance(given, MethodType) else given
    if not isinstance(function, FunctionType) or not (tree := definition_of(function.__code__)):
        return None
    namespace = function.__globals__ | IDIOMS
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            namespace[name] = cell.cell_contents
    if isinstance(given, MethodType) and (parameters := tree.args.posonlyargs or tree.args.args):
        namespace[parameters.pop(0).arg] = given.__self__
    tree.name, tree.decorator_list, tree.args.defaults = "_rewritten", [], []
    rewriter = _Rewriter(function.__code__.co_filename, namespace, tree)
    module = ast.fix_missing_locations(ast.Module([rewriter.visit(tree), *rewriter.helpers], []))
    exec(compile(module, function.__code__.co_filename, "exec", dont_inherit=True), namespace)
    made = namespace["_rewritten"]
    made.__name__, made.__defaults__ = function.__name__, function.__defaults__
    helpers = [namespace[f"_loop_{number}"] for number in range(len(rewriter.helpers))]
    return Rewritten(made, rewriter.blockers, rewriter.uses, helpers)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, file: str, namespace: dict[str, Any], tree: ast.FunctionDef) -> None:
        self._file, self._namespace, self._variables = file, namespace, bound_in(tree)
        self._closures = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        self._constants = itertools.count()
        self.blockers: list[Blocker] = []
        self.uses: list[tuple[str, str, int]] = []
        self.helpers: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> Any:
        for kind, (what, advice) in _REFUSED_SYNTAX.items():
            if isinstance(node, kind):
                self._block(node, f"Compiled rules cannot use {what}.", advice)
                if isinstance(node, ast.JoinedStr):
                    return expression("_blocked_()", node)
        if isinstance(node, ast.If | ast.IfExp | ast.While | ast.Assert):
            node.test = _as_test(node.test)
        elif isinstance(node, ast.comprehension):
            node.ifs = [_as_test(test) for test in node.ifs]
        return super().visit(node)

    def _block(self, node: Any, problem: str, advice: str = "", *, is_mistake: bool = False) -> None:
        blocker = advised(self._file, node.lineno, problem)
        self.blockers.append(blocker._replace(advice=advice or blocker.advice, is_mistake=is_mistake))

    def _value(self, node: ast.expr) -> Any:
        """What a name or a chain of attributes stands for, if that is settled before the rule runs."""
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name) and node.id not in self._variables:
            return self._namespace.get(node.id, vars(builtins).get(node.id, _UNKNOWN))
        if isinstance(node, ast.Attribute) and _is_namespace(owner := self._value(node.value)):
            with suppress(Exception):  # A property may raise anything. Plain Python will show it.
                return getattr(owner, node.attr)
        return _UNKNOWN

    def _constant(self, value: Any, node: ast.expr) -> ast.expr:
        self._namespace[name := f"_constant_{next(self._constants)}"] = value
        self.uses.append((name, ast.unparse(node), node.lineno))
        return expression(name, node)

    def _items(self, node: ast.expr) -> ast.expr:
        """What is looped over, searched or indexed. There, a string is the list of its letters."""
        if isinstance(text := self._value(node), str):
            return self._constant(list(text), node)
        if isinstance(node, ast.Dict):
            with suppress(ValueError):  # It holds more than literals.
                return self._constant(ast.literal_eval(node), node)
        items: ast.expr = self.visit(node)
        return items

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self._constant(node.value, node) if isinstance(node.value, str) else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._variables or node.id in IDIOMS:
            return node
        if self._value(node) is _UNKNOWN:
            self._block(node, f"The name {node.id!r} is not defined.", "Define it.", is_mistake=True)
            return expression("_blocked_()", node)
        self.uses.append((node.id, node.id, node.lineno))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        if not _is_namespace(owner := self._value(node.value)):
            return self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            self._block(node, f"Compiled rules cannot change `{ast.unparse(node)}`.", NO_MEMORY)
            return ast.copy_location(ast.Name("_", node.ctx), node)
        if (value := self._value(node)) is _UNKNOWN:
            problem = f"`{ast.unparse(node.value)}` has no attribute {node.attr!r}."
            self._block(node, problem, "Define it.", is_mistake=isinstance(owner, ModuleType))
            return expression("_blocked_()", node)
        return self._constant(value, node)

    def visit_List(self, node: ast.List) -> ast.AST:
        if all(isinstance(item, ast.Constant) and item.value is None for item in node.elts):
            node.elts = [expression("_blank_()", item) for item in node.elts]
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        node.value, node.slice = self._items(node.value), self.visit(node.slice)
        if isinstance(node.slice, ast.Constant) and isinstance(node.ctx, ast.Load):  # As in `move[0]`.
            node.value = self._not_none(node.value)
        return node

    def _not_none(self, node: ast.expr) -> ast.expr:
        is_variable = isinstance(node, ast.Name) and node.id in self._variables
        return expression("_present_(A)", node, A=node) if is_variable else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if not any(type(operator) in _COMPARISONS for operator in node.ops):
            return self.generic_visit(node)
        pairs, tests = itertools.pairwise([node.left, *node.comparators]), []
        for operator, (left, right) in zip(node.ops, copy.deepcopy(list(pairs)), strict=True):
            if isinstance(operator, ast.In | ast.NotIn):
                if isinstance(right, ast.List | ast.Set):
                    right = ast.copy_location(ast.Tuple(right.elts, ast.Load()), right)
                right = self._items(right)
            else:
                right = self.visit(copy.deepcopy(right))
            if template := _COMPARISONS.get(type(operator)):
                tests.append(expression(template, node, A=self.visit(left), B=right))
            else:
                tests.append(ast.copy_location(ast.Compare(self.visit(left), [operator], [right]), node))
        return tests[0] if len(tests) == 1 else ast.copy_location(ast.BoolOp(ast.And(), tests), node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):  # Numba's `not` takes only numbers.
            return expression("False if A else True", node, A=self.visit(_as_test(node.operand)))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        callee, arguments = self._value(node.func), node.args
        name = getattr(callee, "__name__", "") if callee is not _UNKNOWN else ""
        if callee is not vars(builtins).get(name):
            name = f"{getattr(callee, '__module__', '')}.{name}"
        options = {keyword.arg: keyword.value for keyword in node.keywords}
        if name in _REFUSED_CALLS:
            self._block(node, f"Compiled rules cannot use `{name}`.")
            return expression("_blocked_()", node)
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            return self.generic_visit(node)
        if name in ("min", "max") and len(arguments) == 1 and options:
            return self._best(name, node, options)
        if name == "next" and arguments and isinstance(arguments[0], ast.GeneratorExp):
            return self._loop("next or default" if arguments[1:] else "next", arguments[0], *arguments[1:])
        repeat = self._value(options["repeat"]) if "repeat" in options else 1
        if name == "itertools.product" and arguments and isinstance(repeat, int):
            arguments = arguments * repeat
            parts = {f"A{index}": copy.deepcopy(part) for index, part in enumerate(arguments)}
            loops = " ".join(f"for _{part} in {part}" for part in parts)
            self._variables |= {f"_{part}" for part in parts}
            return self.visit(
                expression(f"[({''.join(f'_{part},' for part in parts)}) {loops}]", node, **parts)
            )
        if len(arguments) == 1 and not options:
            if name in ("all", "any", "sum", "list", "set") and isinstance(arguments[0], ast.GeneratorExp):
                return self._loop(name, arguments[0])
            if name in ("all", "any", "sum"):
                return self._loop(name, self._each("_item_", arguments[0]))
            if name in _CALLS:
                return expression(_CALLS[name], node, A=self._items(arguments[0]))
            if (
                isinstance(node.func, ast.Attribute)
                and node.func.attr in ("index", "count")
                and not callable(callee)
            ):
                items, wanted = self._items(node.func.value), self.visit(arguments[0])
                return expression(f"_{node.func.attr}_(A, B)", node, A=items, B=wanted)
        if name == "collections.deque" and not arguments and not options:
            return expression("[]", node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "popleft" and not callable(callee):
            return expression("A.pop(0)", node, A=self.visit(node.func.value))
        for keyword in node.keywords:
            if keyword.arg == "dtype" and self._value(keyword.value) is bool:
                keyword.value = self._constant(np.bool_, keyword.value)
        if name == "numpy.array" and arguments:
            node.func = expression("_array_", node)
        return self.generic_visit(node)

    def _each(self, item: str, items: ast.expr, **parts: ast.expr) -> ast.GeneratorExp:
        self._variables.add("_item_")
        made = expression(f"({item} for _item_ in ITEMS)", items, ITEMS=items, **parts)
        assert isinstance(made, ast.GeneratorExp)
        return made

    def _best(self, name: str, node: ast.Call, options: dict[str | None, ast.expr]) -> ast.expr:
        """`min` or `max` with a key or a default."""
        key, default = options.get("key"), options.get("default")
        pairs = self._each("(_item_, _item_)", node.args[0])
        if isinstance(key, ast.Lambda) and len(key.args.args) == 1:
            item = key.args.args[0].arg
            pairs.generators[0].target = ast.Name(item, ast.Store())
            pairs.elt = expression(f"(KEY, {item})", node, KEY=key.body)
        elif key:
            pairs.elt = expression("(KEY(_item_), _item_)", node, KEY=key)
        return self._loop(f"{name} or default", pairs, default) if default else self._loop(name, pairs)

    def _loop(self, consumer: str, node: Comprehension, *default: ast.expr) -> ast.expr:
        self.generic_visit(node)
        name = f"_loop_{len(self.helpers)}"
        definition, taken = as_function(name, consumer, node, self._variables)
        if self._closures.intersection(taken):  # Numba cannot pass one on, but can inline it here.
            listed = ast.copy_location(ast.ListComp(node.elt, node.generators), node)
            if consumer == "list" or (
                "_item_" not in bound_in(definition) and consumer in ("all", "any", "sum", "set")
            ):
                node = self._each("_item_", listed)
                definition, taken = as_function(name, consumer, node, self._variables)
        self.helpers.append(definition)
        arguments = [
            node.generators[0].iter,
            *map(self.visit, default),
            *(expression(n, node) for n in taken),
        ]
        return ast.copy_location(ast.Call(expression(name, node), arguments, []), node)

    def visit_ListComp(self, node: Comprehension) -> ast.expr:
        return self._loop("set" if isinstance(node, ast.SetComp) else "list", node)

    visit_SetComp = visit_GeneratorExp = visit_ListComp

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        if isinstance(text := self._value(node.iter), str):
            node.iter = self._constant(list(text), node.iter)
        node.iter = self._not_none(node.iter)
        return self.generic_visit(node)

    visit_comprehension = visit_For

    def visit_Expr(self, node: ast.Expr) -> Any:
        if isinstance(node.value, ast.YieldFrom):
            return statement("for _each_ in A: yield _each_", node, A=self.visit(node.value.value))
        is_comment = isinstance(node.value, ast.Constant)
        return statement("pass", node) if is_comment else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.stmt:
        return statement("raise AssertionError", node)  # Plain Python will raise the real exception.

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return statement("assert A", node, A=self.visit(node.test))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        return self.visit(
            statement("A = B", node, A=node.target, B=node.value) if node.value else statement("pass", node)
        )

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        if isinstance(value := self._value(node.value), int):
            node.value = ast.copy_location(ast.Constant(int(value)), node.value)
        elif isinstance(value, str):
            self._block(node, "Compiled rules cannot `match` a string.", "Use `if` and `elif`.")
        return node


def _as_test(node: ast.expr) -> ast.expr:
    """Numba cannot tell whether a value that might be None is true."""
    if isinstance(node, ast.BoolOp):
        node.values = [_as_test(value) for value in node.values]
    is_plain = isinstance(node, ast.BoolOp | ast.Compare | ast.Constant | ast.UnaryOp)
    return node if is_plain else expression("_truth_(A)", node, A=node)


def _is_namespace(value: Any) -> bool:
    """Whether its attributes can be read once and for all."""
    is_own = value is not _UNKNOWN and not known_to_numba(type(value))
    return is_own or isinstance(value, ModuleType | type | SimpleNamespace)
