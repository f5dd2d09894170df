"""Unevaluated SymPy expressions for what scripts need, and SymPy lacks or gets wrong.

Each mixes with ordinary SymPy expressions, and is a scalar exactly where it is 1×1. Differentiate them with
a derivation's `diff`: by a matrix, SymPy's `diff` takes any scalar that it does not know for a constant.
"""

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Basic, Expr, MatrixExpr, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.notation.parsing.spellings import BY_WORD, FUNCTIONS
from derive.operators import NORMS
from derive.terms import InputError


class Operation(Basic):
    """Its arguments are a name, a shape, and the operands."""

    @property
    def operation(self) -> str:
        return self.args[0].name

    @property
    def operands(self) -> tuple[Any, ...]:
        return self.args[2:]

    def _sympystr(self, printer: Any) -> str:
        return f"{self.operation}({', '.join(map(printer._print, self.operands))})"

    def _latex(self, printer: Any) -> str:
        return rf"\mathrm{{{self.operation}}}\left({', '.join(map(printer._print, self.operands))}\right)"


class _Scalar(Operation, Expr):
    is_commutative = True
    is_real = True
    is_number = False

    def _eval_derivative(self, variable: Any) -> Any:
        return Gradient(self, variable)


class _Matrix(Operation, MatrixExpr):
    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(self.args[1])

    def _entry(self, row: Any, column: Any, **_: Any) -> Any:
        return MatrixElement(self, row, column)


class _Statement(Operation, Boolean):
    pass


def _expression(value: Any) -> Any:
    """Numbers become SymPy's. Text is never run."""
    try:
        return sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        raise InputError(f"expected a SymPy expression or a number, not a {type(value).__name__}") from None


def shape_of(value: Any) -> tuple[Any, ...]:
    return tuple(value.shape) if getattr(value, "is_Matrix", False) else (1, 1)


def _operation(name: str, shape: Sequence[Any], *operands: Any) -> Any:
    kind = _Scalar if tuple(shape) == (1, 1) else _Matrix
    return kind(Str(name), Tuple(*shape), *map(_expression, operands))


def Scalar(product: Any) -> Any:
    """A 1×1 product as a scalar, so that it can be added to numbers and divided by."""
    return _operation("Scalar", (1, 1), product)


def Norm(value: Any, kind: int | str = 2) -> Any:
    """The Euclidean or Frobenius norm; or of `kind` 1, "inf" or "spectral"."""
    if str(kind) not in NORMS.values():
        raise InputError('the kinds of norm are 2, 1, "inf" and "spectral"')
    return _operation("Norm", (1, 1), value, *([Str(str(kind))] if str(kind) != "2" else []))


def SquaredNorm(value: Any, weight: Any = None) -> Any:
    """‖r‖², or with a weight W, rᵀWr."""
    if weight is None:
        return Norm(value) ** 2
    product = value.T * weight * value
    return Scalar(product) if product.shape == (1, 1) else sympy.Trace(product)


def Rank(matrix: Any) -> Any:
    return _operation("Rank", (1, 1), matrix)


def Pinv(matrix: Any) -> Any:
    """The Moore–Penrose pseudoinverse."""
    return _operation("Pinv", shape_of(matrix)[::-1], matrix)


def Applied(name: str, *operands: Any) -> Any:
    """A function of the notation, by its name there: Applied("vec", X)."""
    operator = BY_WORD.get(FUNCTIONS.get(name, ""))
    if operator is None or len(operands) != len(operator.takes):
        raise InputError(f"the notation has no function {name} of {len(operands)} arguments; see docs/notation.md")
    pairs = (zip(pattern, shape_of(each), strict=True) for pattern, each in zip(operator.takes, operands, strict=True))
    sizes = {letter.name: size for pair in pairs for letter, size in pair}
    shape = [sympy.Mul(*(sizes[letter] for letter in letters)) for letters in operator.gives]
    return _operation(operator.written.word, shape, *operands)


def Gradient(function: Any, variable: Any, at: Any = None) -> Any:
    """A gradient has the shape of its variable. A vector by a vector gives the Jacobian, with a row for each output."""
    of, by = shape_of(function), shape_of(variable)
    shape = by if of == (1, 1) else of if by == (1, 1) else (of[0], by[0])
    return _operation("Gradient", shape, function, variable, *([] if at is None else [at]))


def Hessian(function: Any, variable: Any) -> Any:
    return Gradient(Gradient(function, variable), variable)


def SumOver(body: Any, index: Any, length: Any) -> Any:
    """The sum for index = 0, …, length − 1. Unlike SymPy's Sum, it is a matrix if its body is one."""
    return _operation("SumOver", shape_of(body), body, index, length)


def Expectation(value: Any) -> Any:
    return _operation("Expectation", shape_of(value), value)


def Covariance(left: Any, right: Any = None) -> Any:
    right = left if right is None else right
    return _operation("Covariance", (shape_of(left)[0], shape_of(right)[0]), left, right)


def Given(value: Any, *conditions: Any) -> Any:
    """The argument of a conditional moment: Expectation(Given(x, y))."""
    return _operation("Given", shape_of(value), value, *conditions)


def Integrated(body: Any, variable: Any, *normal: Any) -> Any:
    """The integral over all values of the variable; with a `Normal`, the mean under that."""
    return _operation("Integrated", shape_of(body), body, variable, *normal)


def Independent(*parts: Any) -> Any:
    """Of one vector, it says that the entries are independent."""
    return _Statement(Str("Independent"), Tuple(), *map(_expression, parts))


def Normal(mean: Any, covariance: Any) -> Any:
    """The right side of `Distributed`."""
    return _operation("Normal", (shape_of(covariance)[0], 1), mean, covariance)


def Density(point: Any, mean: Any, covariance: Any) -> Any:
    """The Gaussian density N(point; mean, covariance)."""
    return _operation("Density", (1, 1), point, mean, covariance)


def optimum(kind: str, objective: Any, over: Any, subject_to: Sequence[Any] = ()) -> Any:
    """argmin, argmax, min or max, over one unknown or a list."""
    unknowns = list(over) if isinstance(over, list | tuple | Tuple) else [over]
    shape = shape_of(unknowns[0]) if kind.startswith("arg") else (1, 1)
    return _operation(kind, shape, objective, Tuple(*map(_expression, unknowns)), *subject_to)


def Argmin(objective: Any, over: Any, subject_to: Sequence[Any] = ()) -> Any:
    return optimum("argmin", objective, over, subject_to)


def Argmax(objective: Any, over: Any, subject_to: Sequence[Any] = ()) -> Any:
    return optimum("argmax", objective, over, subject_to)


def relation(sign: str, left: Any, right: Any) -> Any:
    return _Statement(Str("Relation"), Tuple(), _expression(left), Str(sign), _expression(right))


def Equal(left: Any, right: Any) -> Any:
    """An equation that stays as it is written. SymPy's Eq(Xᵀy, 0) is False."""
    return sympy.Eq(_expression(left), _expression(right), evaluate=False)


def Greater(left: Any, right: Any) -> Any:
    """left > right; between matrices, left − right is positive definite."""
    return relation(">", left, right)


def AtLeast(left: Any, right: Any) -> Any:
    """left ≥ right; between matrices, left − right is positive semidefinite."""
    return relation("≥", left, right)


def Distributed(value: Any, normal: Any) -> Any:
    return relation("~", value, normal)
