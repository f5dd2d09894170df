"""SymPy objects as syntax trees. They are read like text from there on, so every shape is checked again."""

from fractions import Fraction
from functools import reduce
from typing import Any

import sympy as sp
from sympy.assumptions.assume import AppliedPredicate
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from derive import operators as ops
from derive.notation.bridge import arithmetic
from derive.notation.bridge.atoms import Atoms, bracketed, number, size_node
from derive.notation.bridge.results import plain
from derive.notation.limits import MAX_DEPTH, MAX_NODES
from derive.notation.parsing.spellings import BY_WORD, INFIXES
from derive.notation.scope import Scope
from derive.notation.symbolic import Operation, shape_of
from derive.notation.syntax import Derivative, Kind, Node, Sign, clauses, relate
from derive.terms import InputError, LimitError, build

_OF_RECORDS = {each.written.sympy or word: word for word, each in BY_WORD.items()}
_FUNCTIONS = {
    **{own: word for word in BY_WORD if isinstance(own := getattr(sp, word, None), sp.FunctionClass)},
    **{getattr(sp, name): word for name, word in _OF_RECORDS.items() if BY_WORD[word].written.sympy in vars(sp)},
    **dict.fromkeys((sp.Transpose, sp.transpose, sp.Adjoint), "transpose"),
    **dict.fromkeys((sp.DiagMatrix, sp.DiagonalOf, sp.BlockDiagMatrix), "diag"),
    sp.Min: "min",
}
_OPERATIONS = {
    **{word: word for word in BY_WORD},
    **_OF_RECORDS,
    "Expectation": "E",
    "Covariance": "Cov",
    "Normal": "N",
}
_PROPERTIES = {name: name for name in ("symmetric", "invertible", "orthogonal", "diagonal", "square", "real")}
_PROPERTIES |= {name: name for name in ("positive", "nonnegative", "nonzero")}
_PROPERTIES |= {"positive_definite": "positive definite", "fullrank": "full rank"}
_SIGNS = {"==": "=", "!=": "≠", ">=": "≥", "<=": "≤", "<": "<", ">": ">"}
_LOEWNER = str.maketrans("<≤>≥", "≺⪯≻⪰")


def convert(formula: Any, scope: Scope) -> tuple[Node, list[Node]]:
    """The tree, and what its symbols assume. The scope learns which objects the symbols were."""
    converter = _FromSympy(scope)
    return converter.tree(plain(formula)), converter.atoms.assumptions()


class _FromSympy:
    def __init__(self, scope: Scope) -> None:
        self.atoms = Atoms(scope)
        self.depth = self.count = 0

    def tree(self, value: Any) -> Node:
        self.depth, self.count = self.depth + 1, self.count + 1
        if self.depth > MAX_DEPTH // 3 or self.count > MAX_NODES // 5:
            raise LimitError("this SymPy expression is too large or too deep; split it into steps")
        node = self._statement(value) or self._leaf(value) or self._compound(value)
        self.depth -= 1
        return node

    def trees(self, *values: Any) -> tuple[Node, ...]:
        return tuple(bracketed(self.tree(value)) for value in values)

    def _statement(self, value: Any) -> Node | None:
        if isinstance(value, bool | sp.logic.boolalg.BooleanAtom):
            move = "write it with derive.notation.symbolic.Equal, Greater or AtLeast, or as a string"
            raise InputError(f"SymPy turned this relation into {value} before it could be read; {move}")
        if isinstance(value, Relational):
            return self._relation(value.lhs, _SIGNS[value.rel_op], value.rhs)
        if isinstance(value, sp.And):
            return Node(Kind.LIST, tuple(clause for part in value.args for clause in clauses(self.tree(part))))
        if isinstance(value, AppliedPredicate) and value.function.name in _PROPERTIES:
            said = Node(Kind.PROPERTY, data=(_PROPERTIES[value.function.name],))
            return Node(Kind.CHAIN, (self.tree(value.arguments[0]), said), (Sign("is", None),))
        return None

    def _relation(self, left: Any, sign: str, right: Any) -> Node:
        is_square = any(shape_of(side)[0] == shape_of(side)[1] != 1 for side in (left, right))
        return relate(self.tree(left), sign.translate(_LOEWNER) if is_square else sign, self.tree(right))

    def _leaf(self, value: Any) -> Node | None:
        if isinstance(value, int | sp.Rational | sp.Float):
            return number(Fraction(str(value)) if isinstance(value, sp.Float) else Fraction(value))
        if isinstance(value, sp.Symbol | sp.MatrixSymbol):
            return self.atoms.symbol(value)
        if isinstance(value, sp.Identity):
            return Node(Kind.TERM, data=build.identity(self.atoms.size(value.rows)))
        if isinstance(value, sp.ZeroMatrix | sp.OneMatrix):
            ones = build.ones(*map(self.atoms.size, value.shape))
            return Node(Kind.TERM, data=ones if isinstance(value, sp.OneMatrix) else build.zero(ones.shape))
        if value is sp.pi or value is sp.E:
            return Node(Kind.TERM, data=build.PI if value is sp.pi else ops.exp(build.number(1)))
        return None

    def _compound(self, value: Any) -> Node:
        if isinstance(value, Operation):
            return self._operation(value.operation, value.operands)
        if isinstance(value, sp.Trace | sp.Determinant) and shape_of(value.arg) == (1, 1):
            return self.tree(value.arg)
        if type(value) in _FUNCTIONS:
            parts = self.trees(*(value.args[:1] if isinstance(value, sp.Inverse) else value.args))
            word = _FUNCTIONS[type(value)]
            if any(written.word == word for written in INFIXES.values()):  # SymPy lists all the factors at once
                return reduce(lambda *pair: Node(Kind.FUNCTION, pair, word), parts)
            return Node(Kind.FUNCTION, parts, word)
        if isinstance(value, sp.HadamardPower) and value.exp in range(1, 9):
            return Node(Kind.PRODUCT, self.trees(value.base) * value.exp, ("", *"⊙" * (value.exp - 1)))
        if isinstance(value, sp.BlockMatrix | sp.MatrixBase):
            blocks = value.blocks if isinstance(value, sp.BlockMatrix) else value
            if len(blocks):
                return Node(Kind.BLOCK, self.trees(*blocks), blocks.cols)
        if isinstance(value, sp.Tuple) and value.args:
            return Node(Kind.GROUP, self.trees(*value.args), "(")
        if node := arithmetic.convert(value, self.tree) or self._calculus(value):
            return node
        raise InputError(f"SymPy's {type(value).__name__} is outside the notation; see docs/notation.md")

    def _calculus(self, value: Any) -> Node | None:
        if isinstance(value, MatrixElement | sp.MatrixSlice):
            label = self.atoms.label(value)
            return Node(Kind.SUBSCRIPT, self.trees(value.parent), label) if label else self.tree(value.parent)
        if isinstance(value, sp.Sum | sp.Product):
            return self._indexed(Kind.SUM if isinstance(value, sp.Sum) else Kind.PROD, value.function, value.limits)
        if isinstance(value, sp.Derivative) and value.derivative_count in (1, 2):
            node = self.tree(value.expr)
            for variable in value.variables:
                node = Node(Kind.DERIVATIVE, (node, self.tree(variable)), Derivative(1, False))
            return node
        if isinstance(value, sp.Subs):
            pairs = (self._relation(a, "=", b) for a, b in zip(value.variables, value.point, strict=True))
            return Node(Kind.AT, (self.tree(value.expr), *pairs))
        return None

    def _indexed(self, kind: Kind, body: Any, limits: Any) -> Node:
        if not limits:
            return self.tree(body)
        index, first, last = limits[-1]
        with self.atoms.bound(index, first) as letter:
            inner = self._indexed(kind, body, limits[:-1])
        return Node(kind, (inner, size_node(self.atoms.size(last - first + 1))), letter)

    def _operation(self, name: str, operands: tuple[Any, ...]) -> Node:
        if name in _OPERATIONS:
            return Node(Kind.FUNCTION, self.trees(*operands), _OPERATIONS[name])
        if name == "Relation":
            return self._relation(operands[0], operands[1].name, operands[2])
        if name == "SumOver":
            return self._indexed(Kind.SUM, operands[0], [(operands[1], 0, operands[2] - 1)])
        first = self.tree(operands[0])
        if name == "Scalar":
            if shape_of(operands[0]) != (1, 1):
                raise InputError(f"Scalar takes a 1×1 product, and {operands[0]} is not one")
            return first
        if name == "Given":
            return Node(Kind.GIVEN, self.trees(*operands))
        if name == "Integrated":
            laws = (self._relation(operands[1], "~", normal) for normal in operands[2:])
            return Node(Kind.FUNCTION, (*self.trees(*operands[:2]), *laws), "∫")
        if name == "Independent":
            words = ("independent" if operands[1:] else "independent entries",)
            return relate(first, "is", Node(Kind.PROPERTY, self.trees(*operands[1:]), words))
        if name == "Norm":
            return arithmetic.norm(first, operands[1].name if operands[1:] else "2")
        if name == "Gradient":
            node = Node(Kind.DERIVATIVE, (first, self.tree(operands[1])), Derivative(1, False))
            return Node(Kind.AT, (node, self._relation(operands[1], "=", operands[2]))) if operands[2:] else node
        return Node(Kind.OPTIMUM, (first, *map(self.tree, operands[1:])), name)
