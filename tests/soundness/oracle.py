"""A second evaluator, in SymPy's explicit matrices and literal loops. It shares nothing with derive.exact."""

from itertools import product

import mpmath
import sympy as sp

from derive import operators as ops
from derive.operators import activations
from derive.operators.eigenvalues import largest_eigenvalue, smallest_eigenvalue
from derive.operators.induced_norms import column_norm
from derive.operators.pieces import pieces
from derive.operators.singular_values import smallest_singular_value
from derive.terms import Op, Relation
from derive.terms.binding import free_symbols
from derive.terms.build import block_rows, group_scalars

_TINY = sp.Float(10) ** -30


def is_in_reach(*terms):
    return all(node.op in REACH for term in terms for node in term.walk())


def matrix(value):
    """A value of derive.exact as a matrix. Text such as "≈ 1.41421" becomes a float."""
    rows = [row if isinstance(row, list) else [row] for row in (value if isinstance(value, list) else [value])]
    return sp.Matrix([[sp.Float(x[2:]) if isinstance(x, str) else sp.Rational(x) for x in row] for row in rows])


def _multiply(term, values):
    result, factor = None, 1
    for part in group_scalars(term.args):
        found = value(part, values)
        if part.is_scalar:
            factor *= found[0]
        else:
            result = found if result is None else result * found
    return sp.Matrix([factor]) if result is None else result * factor


def _derivative(term, values):
    function, variable, point = term.args
    where = value(point, values)
    unknowns = sp.Matrix(*where.shape, lambda *_: sp.Dummy(real=True))
    body = value(function, {**values, variable.data: unknowns})
    if function.is_scalar:
        slopes = unknowns.applyfunc(body[0].diff)
    else:
        slopes = sp.Matrix.hstack(*(body.diff(unknown) for unknown in unknowns))
    return slopes.subs(dict(zip(unknowns, where, strict=True)))


def _eigenvalues(a):
    """As decimals where they are irrational: SymPy is slow to compute with algebraic numbers."""
    roots = list(a) if a.rows == 1 else sp.real_roots(a.charpoly().as_expr())
    return [root if root.is_Rational else root.evalf(50) for root in roots]


def _matrix_power(a, k):
    if k.is_Integer or all(root.is_Rational for root in _eigenvalues(a)):
        return a**k
    with mpmath.workdps(100):
        roots, frame = mpmath.eigsy(mpmath.matrix(a.tolist()))
        return sp.Matrix(frame * mpmath.diag([abs(root) ** mpmath.mpf(k) for root in roots]) * frame.T)


def _norm(a, kind):
    if kind == "spectral":
        return sp.sqrt(max(sp.real_roots((a.T * a).charpoly().as_expr())))
    return {"2": sp.sqrt(sum(x**2 for x in a)), "1": sum(map(abs, a)), "inf": sp.Max(*map(abs, a))}[kind]


def _density(x, mean, spread):
    distance = ((x - mean).T * spread.inv() * (x - mean))[0]
    return sp.exp(-distance / 2) / sp.sqrt((2 * sp.pi * spread).det())


def _pinv(a):
    c, r = a.rank_decomposition()
    return r.T * (c.T * a * r.T).inv() * c.T if c.cols else a.T


_MATRICES = {
    Op.ADD: lambda first, *rest: sum(rest, first),
    Op.NEG: lambda a: -a,
    Op.DIV: lambda a, b: a * b.inv()[0],
    Op.TRANSPOSE: lambda a: a.T,
    ops.inverse: lambda a: a.inv(),
    ops.pinv: _pinv,
    ops.adj: lambda a: a.adjugate(),
    ops.power: lambda a, k: a.applyfunc(lambda x: x ** k[0]) if a.rows == 1 else _matrix_power(a, k[0]),
    ops.diag: lambda a: sp.diag(*a),
    ops.diagonal: lambda a: a.diagonal().T,
    ops.hadamard: lambda a, b: a.multiply_elementwise(b),
    Op.ENTRY: lambda a, unit: a[list(unit).index(1), :].T,
    Op.ROW: lambda a, unit: a[list(unit).index(1), :].T,
    Op.NAMED: lambda body, *_: body,
}
_SCALARS = {
    Op.PI: lambda: sp.pi,
    ops.trace: lambda a: a.trace(),
    ops.det: lambda a: a.det(),
    ops.rank: lambda a: a.rank(),
    ops.log: lambda a: sp.log(a[0]),
    ops.exp: lambda a: sp.exp(a[0]),
    ops.absolute: lambda a: abs(a[0]),
    ops.sign: lambda a: sp.sign(a[0]),
    ops.larger: lambda a, b: sp.Max(a[0], b[0]),
    ops.density: _density,
    largest_eigenvalue: lambda a: max(_eigenvalues(a)),
    smallest_eigenvalue: lambda a: min(_eigenvalues(a)),
    smallest_singular_value: lambda a: sp.sqrt(min(_eigenvalues(a.T * a if a.rows >= a.cols else a * a.T))),
    column_norm: lambda a: sp.Max(*(sum(map(abs, a[:, j])) for j in range(a.cols))),
    activations.sigmoid: lambda a: 1 / (1 + sp.exp(-a[0])),
    activations.tanh: lambda a: sp.tanh(a[0]),
    activations.logsumexp: lambda a: sp.log(sum(map(sp.exp, a))),
    pieces: lambda c, a, b: sp.Piecewise((a[0], c[0] > 0), (b[0], True)),
}
REACH = {*Op, *_MATRICES, *_SCALARS, *ops.NORMS}
REACH -= {Op.APPLIED, Op.OPTIMUM, Op.CONSTRAINT, Op.TUPLE, Op.EXPECTATION, Op.COVARIANCE, Op.NORMAL}
REACH -= {Op.GIVEN, Op.DEPENDENCE, Op.INTEGRAL}


def _units(unit, values):
    length = unit.shape.rows.value(values)
    return [sp.eye(length)[:, k] for k in range(length)]


def value(term, values):
    """`values` holds a number for each size, and a matrix for each symbol and index, by name."""
    rows, cols = (size.value(values) for size in term.shape)
    if term.op in _MATRICES:
        return _MATRICES[term.op](*(value(part, values) for part in term.args))
    if term.op in _SCALARS:
        return sp.Matrix([_SCALARS[term.op](*(value(part, values) for part in term.args))])
    match term.op:
        case Op.SYMBOL | Op.UNIT:
            return values[term.data]
        case Op.NUMBER:
            return sp.Matrix([sp.Rational(term.data)])
        case Op.SIZE:
            return sp.Matrix([term.data.value(values)])
        case Op.IDENTITY:
            return sp.eye(rows)
        case Op.ZERO | Op.ONES:
            return sp.ones(rows, cols) * int(term.op is Op.ONES)
        case Op.MUL:
            return _multiply(term, values)
        case Op.BLOCK:
            return sp.Matrix.vstack(*(sp.Matrix.hstack(*(value(b, values) for b in row)) for row in block_rows(term)))
        case kind if kind in ops.NORMS:
            return sp.Matrix([_norm(value(term.args[0], values), ops.NORMS[kind])])
        case Op.DERIVATIVE:
            return _derivative(term, values)
    body, index = term.args
    parts = [value(body, {**values, index.data: unit}) for unit in _units(index, values)]
    return sum(parts, sp.zeros(rows, cols)) if term.op is Op.SUM else sp.Matrix([sp.prod(part[0] for part in parts)])


def _sign(number):
    number = number if number.is_Rational else sp.re(number.evalf(60)).evalf(60, chop=_TINY)
    return sp.sign(number)


def _compare(difference, relation):
    if relation in (Relation.EQUAL, Relation.UNEQUAL):
        return any(map(_sign, difference)) == (relation is Relation.UNEQUAL)
    if any(map(_sign, difference - difference.T)):
        return False
    # Sylvester's criterion, over all principal minors.
    subsets = [[k for k, is_in in enumerate(mask) if is_in] for mask in product((0, 1), repeat=difference.rows)]
    least = min(_sign(difference.extract(subset, subset).det()) for subset in subsets if subset)
    return bool(least > 0 if relation is Relation.GREATER else least >= 0)


def holds(statement, values):
    statement = statement.oriented()
    indices = list({s: None for side in statement.sides for s in free_symbols(side) if s.op is Op.UNIT})
    for units in product(*(_units(index, values) for index in indices)):
        here = values | {index.data: unit for index, unit in zip(indices, units, strict=True)}
        if not _compare(value(statement.left, here) - value(statement.right, here), statement.relation):
            return False
    return True


def read_values(values, symbols):
    return values | {symbol.data: matrix(values[symbol.data]) for symbol in symbols}
