"""Constructors for the structural core. Each checks shapes, and none simplifies: A − A stays as it was written."""

from collections.abc import Sequence
from fractions import Fraction

from derive.terms.errors import Misfit, ShapeError
from derive.terms.sizes import ONE, SCALAR, Shape, Size
from derive.terms.term import Op, Term

PI = Term(Op.PI, (), SCALAR)


def number(value: int | Fraction) -> Term:
    return Term(Op.NUMBER, (), SCALAR, Fraction(value))


def symbol(name: str, rows: Size | str | int = 1, cols: Size | str | int = 1) -> Term:
    return Term(Op.SYMBOL, (), Shape.of(rows, cols), name)


def size(value: Size | str | int) -> Term:
    value = Size.of(value)
    return Term(Op.SIZE, (), SCALAR, value) if value.multiples else number(value.constant)


def identity(order: Size | str | int) -> Term:
    return Term(Op.IDENTITY, (), Shape.of(order, order))


def zero(shape: Shape) -> Term:
    return number(0) if shape.is_scalar else Term(Op.ZERO, (), shape)


def ones(rows: Size | str | int, cols: Size | str | int = 1) -> Term:
    return Term(Op.ONES, (), Shape.of(rows, cols))


def unit(index: str | Size, length: Size | str | int) -> Term:
    return Term(Op.UNIT, (), Shape.of(length), index)


def named(name: str, body: Term, *arguments: Term) -> Term:
    return Term(Op.NAMED, (body, *arguments), body.shape, name)


def add(first: Term, *rest: Term) -> Term:
    for term in rest:
        _require(term.shape == first.shape, "cannot add {1} and {0}", term, first.shape)
    return Term(Op.ADD, (first, *rest), first.shape) if rest else first


def neg(term: Term) -> Term:
    return Term(Op.NEG, (term,), term.shape)


def sub(left: Term, right: Term) -> Term:
    return add(left, neg(right))


def mul(first: Term, *rest: Term) -> Term:
    """A product. A run of factors that comes to 1×1 must be grouped, or be adjacent, to act as a scalar."""
    if not rest:
        return first
    return Term(Op.MUL, (first, *rest), _product_shape(group_scalars((first, *rest))))


def group_scalars(factors: Sequence[Term]) -> list[Term]:
    """The factors, with each run from a row to a column wrapped as one scalar: A uᵀv B becomes A (uᵀv) B.

    Afterwards the factors that are not 1×1 multiply as matrices, in order.
    """
    grouped: list[Term] = []
    row: int | None = None
    for factor in factors:
        grouped.append(factor)
        if factor.is_scalar:
            continue
        if factor.shape.rows == ONE:
            row = len(grouped) - 1
        elif factor.shape.cols == ONE and row is not None:
            run = tuple(grouped[row:])
            _product_shape(run)
            if len(run) < len(factors):
                grouped[row:] = [Term(Op.MUL, run, SCALAR)]
            row = None
    return grouped


def _product_shape(factors: Sequence[Term]) -> Shape:
    shape = None
    for factor in factors:
        if not factor.is_scalar:
            if shape is not None:
                _require(shape.cols == factor.shape.rows, "cannot multiply {1} by {0}", factor, shape)
            shape = Shape((shape or factor.shape).rows, factor.shape.cols)
    return shape or SCALAR


def div(numerator: Term, denominator: Term) -> Term:
    _require(denominator.is_scalar, "cannot divide by a {0} matrix; use an inverse", denominator)
    return Term(Op.DIV, (numerator, denominator), numerator.shape)


def transpose(term: Term) -> Term:
    return Term(Op.TRANSPOSE, (term,), term.shape.T)


def block(rows: Sequence[Sequence[Term]]) -> Term:
    heights, widths = [row[0].shape.rows for row in rows], [entry.shape.cols for entry in rows[0]]
    for row, height in zip(rows, heights, strict=True):
        _require(len(row) == len(widths), "each row needs the same number of blocks", row[0])
        for entry, width in zip(row, widths, strict=True):
            needed = Shape(height, width)
            _require(entry.shape == needed, "this block is {0} where {1} is needed", entry, needed)
    shape = Shape(sum(heights, Size()), sum(widths, Size()))
    return Term(Op.BLOCK, tuple(entry for row in rows for entry in row), shape, len(widths))


def block_rows(term: Term) -> list[tuple[Term, ...]]:
    return [term.args[k : k + term.data] for k in range(0, len(term.args), term.data)]


def row(term: Term, index: Term) -> Term:
    """Entry i of a vector, or row i of a matrix as a column. Column j of X is `row(transpose(X), j)`."""
    _require(term.shape.rows == index.shape.rows, "{0} has no row for each of {1}", term, index.shape.rows)
    return Term(Op.ENTRY if term.shape.cols == ONE else Op.ROW, (term, index), Shape(term.shape.cols, ONE))


def summation(body: Term, index: Term) -> Term:
    return Term(Op.SUM, (body, index), body.shape)


def product(body: Term, index: Term) -> Term:
    return Term(Op.PRODUCT, (_scalar(body, "a factor of an indexed product"), index), SCALAR)


def derivative(function: Term, variable: Term, point: Term | None = None, by: Term | None = None) -> Term:
    """The derivative at `point`, with every entry of the variable free.

    The gradient of a scalar has the shape of its variable. The derivative by a scalar has the shape of the function.
    An m-vector by an n-vector gives the m×n Jacobian, so a Hessian is the derivative of a gradient.
    For the Jacobian by a matrix, `by` is the operator that lists its entries, applied to it: vec X.
    """
    point = variable if point is None else point
    _require(variable.op is Op.SYMBOL, "can only differentiate with respect to a symbol", variable)
    _require(point.shape == variable.shape, "the point is {0}, the variable {1}", point, variable.shape)
    if function.is_scalar or variable.is_scalar:
        return Term(Op.DERIVATIVE, (function, variable, point), (variable if function.is_scalar else function).shape)
    listed = (by or variable).shape
    both_vectors = function.shape.cols == listed.cols == ONE
    _require(both_vectors, "the derivative of {0} by {1} is not a matrix", function, listed)
    return Term(Op.DERIVATIVE, (function, variable, point), Shape(function.shape.rows, listed.rows), by and by.op)


def hessian(function: Term, variable: Term) -> Term:
    return derivative(derivative(_scalar(function, "a function with a Hessian"), variable), variable)


def together(first: Term, *rest: Term) -> Term:
    """Several unknowns, or their values. It is only ever compared with another, part by part."""
    return Term(Op.TUPLE, (first, *rest), first.shape) if rest else first


def parts(term: Term) -> tuple[Term, ...]:
    return term.args if term.op is Op.TUPLE else (term,)


def optimum(kind: str, objective: Term, variables: Term, *constraints: Term) -> Term:
    """argmin, argmax, min or max, over the points that meet the constraints and where the objective exists."""
    shape = variables.shape if kind.startswith("arg") else SCALAR
    return Term(Op.OPTIMUM, (_scalar(objective, "an objective"), variables, *constraints), shape, kind)


def expectation(term: Term) -> Term:
    return Term(Op.EXPECTATION, (term,), term.shape)


def covariance(left: Term, right: Term | None = None) -> Term:
    right = left if right is None else right
    shape = Shape(_column(left, "a covariance").shape.rows, _column(right, "a covariance").shape.rows)
    return Term(Op.COVARIANCE, (left, right), shape)


def normal(mean: Term, spread: Term) -> Term:
    needed = Shape(_column(mean, "a Gaussian").shape.rows, mean.shape.rows)
    _require(spread.shape == needed, "the covariance is {0} where {1} is needed", spread, needed)
    return Term(Op.NORMAL, (mean, spread), mean.shape)


def _require(fits: bool, message: str, culprit: Term, *others: object) -> None:
    """The message is filled in only on failure: {0} is the culprit's shape."""
    if not fits:
        raise ShapeError(message.format(culprit.shape, *others), culprit.span, Misfit(shapes=(culprit.shape,)))


def _column(term: Term, what: str) -> Term:
    _require(term.shape.cols == ONE, "{1} needs a vector, not {0}", term, what)
    return term


def _scalar(term: Term, what: str) -> Term:
    _require(term.is_scalar, "{1} must be a scalar, not {0}", term, what)
    return term
