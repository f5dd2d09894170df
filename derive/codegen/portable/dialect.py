"""From the NumPy that the printers and the operators write, to the array API standard."""

import ast
import re
from collections.abc import Collection

from derive.codegen.inline import routine_homes
from derive.codegen.lines import quoted
from derive.terms import InputError

_SAME = {
    *("abs", "all", "exp", "expm1", "log", "log1p", "logaddexp", "max", "maximum", "sqrt", "sum"),
    *("linalg.det", "linalg.eigvalsh", "linalg.slogdet", "linalg.solve", "linalg.svdvals", "prod", "unstack"),
}
_MAKERS = {"arange", "asarray", "eye", "ones", "zeros"}
_OTHERWISE = {
    "outer": "xp.linalg.outer({0}, {1})",
    "tri": "xp.tril(xp.ones(({0}, {0}), **like))",
    "diag": "({0}[:, None] * xp.eye({0}.shape[0], **like))",
    "sign": "sign(xp, {0})",
    "where": "piece(xp, {0}, {1}, {2})",
    "transpose": "xp.permute_dims({0}, {1})",
    "linalg.matrix_power": "xp.linalg.matrix_power({0}, {1})",
    ".trace": "xp.linalg.trace({0})",
    ".diagonal": "xp.linalg.diagonal({0})",
    ".ravel": "xp.reshape({0}, (-1,))",
    ".item": "xp.reshape({0}, ())",
}


def in_array_api(statement: str, numbers: Collection[str]) -> str:
    """`numbers` are the names that hold whole numbers of Python's. Every other name holds an array."""
    tree = _Translator(numbers).visit(ast.parse(statement))
    text = re.sub(r"(?<=\w) \*\* (?=\d)", "**", ast.unparse(_Quoting().visit(tree)))
    is_tuple = isinstance(getattr(tree.body[0], "value", None), ast.Tuple)
    return re.sub(r"\((.*)\)", r"\1", text) if is_tuple else text


class _Quoting(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return ast.Name(quoted(node.value)) if isinstance(node.value, str) else node


class _Translator(ast.NodeTransformer):
    def __init__(self, numbers: Collection[str]) -> None:
        self.numbers = {*numbers, "abs", "np"}

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_constant = isinstance(node.value, ast.Name) and node.value.id == "np"
        return _expression(f"xp.{node.attr}") if is_constant else self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if ast.unparse(node.slice) == "::-1":
            return _call("xp.flip", self.visit(node.value))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name, given = ast.unparse(node.func), node.args
        if isinstance(node.func, ast.Attribute) and not re.fullmatch(r"[nx]p(\.\w+)+", name):
            name, given = f".{node.func.attr}", [node.func.value, *given]
        if name in routine_homes(portable=True):
            is_plain = name == "require"
            return _call(name, ast.Name("xp"), *map(self.visit if is_plain else self._array, given), *node.keywords)
        if name == "all" and isinstance(loop := given[0], ast.GeneratorExp):
            return _call("xp.all", self._array(ast.ListComp(loop.elt, loop.generators)))
        if not name.startswith((".", "np.")):
            return self.generic_visit(node)
        return self._function(name.removeprefix("np."), given, node.keywords)

    def _function(self, name: str, given: list[ast.expr], keywords: list[ast.keyword]) -> ast.expr:
        first, *rest = given
        if name in _MAKERS:
            return _call(f"xp.{name}", *map(self.visit, given), *keywords, _LIKE)
        if name == "stack" and isinstance(first, ast.ListComp):
            return _call(
                "xp.stack", ast.ListComp(self._array(first.elt), list(map(self.visit, first.generators))), *keywords
            )
        if name == "concat" and isinstance(first, ast.List):
            return _call(f"xp.{name}", ast.List(list(map(self._array, first.elts))), *keywords)
        if name in _SAME:
            return _call(f"xp.{name}", *map(self._array, given), *keywords)
        if name == ".sum":
            return _call("xp.sum", self._array(first), *(ast.keyword("axis", axis) for axis in rest), *keywords)
        if name == ".reshape":
            return _call("xp.reshape", self._array(first), ast.Tuple(rest))
        if name == "linalg.norm":
            kind = "matrix" if list(map(ast.unparse, rest)) == ["2"] else "vector"
            order = (ast.keyword("ord", self.visit(each)) for each in rest)
            return _call(f"xp.linalg.{kind}_norm", self._array(first), *order)
        if name == "where" and isinstance(first, ast.Compare):
            given = [first.left, *rest]
        if name not in _OTHERWISE:
            raise InputError(f"the array API standard has no {name.lstrip('.')}")
        takes_arrays = name in ("sign", "where", ".ravel", ".item")
        parts = (f"({ast.unparse(self._array(a) if takes_arrays else self.visit(a))})" for a in given)
        return _expression(_OTHERWISE[name].format(*parts))

    def _array(self, node: ast.expr) -> ast.expr:
        """The functions of the standard take no number of Python's, and no list."""
        if isinstance(node, ast.ListComp):
            return self._function("stack", [node], [])
        is_number = all(map(self._is_of_a_number, ast.walk(node)))
        return _call("xp.asarray", self.visit(node), _LIKE) if is_number else self.visit(node)

    def _is_of_a_number(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            return isinstance(node.func, ast.Name)
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        return node.id in self.numbers if isinstance(node, ast.Name) else not is_text


_LIKE = ast.keyword(None, ast.Name("like"))


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _call(function: str, *arguments: ast.expr | ast.keyword) -> ast.Call:
    keywords = [each for each in arguments if isinstance(each, ast.keyword)]
    return ast.Call(_expression(function), [each for each in arguments if isinstance(each, ast.expr)], keywords)
