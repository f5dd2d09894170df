"""Claims on the curvature of a convex problem: its Hessian, and Newton's step."""

from collections.abc import Mapping
from itertools import combinations_with_replacement, pairwise

from derive import operators as ops
from derive.optimise.convex.smooth import Smooth, SmoothLoss
from derive.optimise.convex.structure import Convex
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, Shape, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.statement import equal

Changes = Mapping[Term, Term]
_TWO = build.number(2)


def inner(left: Term, right: Term) -> Term:
    product = build.mul(left if left.is_scalar else build.transpose(left), right)
    return product if product.is_scalar else ops.trace(product)


def _smooth(convex: Convex) -> list[Smooth]:
    return [part for part in convex.parts if isinstance(part, Smooth)]


def _bends(convex: Convex, changes: Changes) -> list[Term]:
    """The terms of hᵀHh."""
    squares = [(Sum.identity(SCALAR).times(Scale.of(2)), each) for each in convex.squares_of(changes)]
    doubled = [convex.algebra.multiply(two, convex.algebra.expand(each)).term() for two, each in squares]
    return [*(part.bend(convex.moved(part, changes)) for part in _smooth(convex)), *doubled]


def hessian(convex: Convex, function: Term, changes: Changes, name: str) -> list[Statement]:
    """Block by block. That of a matrix is no matrix, so there it is the second derivative along a line."""
    if not convex.has_vectors_only:
        t = build.symbol(name)
        along = substitute(function, {u: build.add(u, build.mul(t, h)) for u, h in changes.items()})
        total = build.add(*_bends(convex, changes))
        second = build.derivative(build.derivative(along, t), t, build.number(0))
        return [equal(second, total if convex.sign > 0 else build.neg(total))]
    claims = []
    for pair in combinations_with_replacement(convex.unknowns, 2):
        first, second = sorted(pair, key=lambda unknown: unknown.is_scalar)
        forms = (block(convex, first, second, by_rows).times(Scale.of(convex.sign)).term() for by_rows in (True, False))
        claims += chain(build.derivative(build.derivative(function, first), second), *forms)
    return claims


def chain(*sides: Term) -> list[Statement]:
    return [equal(*pair) for pair in pairwise(dict.fromkeys(sides))]


def block(convex: Convex, first: Term, second: Term, by_rows: bool = False) -> Sum:
    """As a sum over the rows, which is how it is found; or with matrices."""
    algebra, zero = convex.algebra, Sum(Shape(first.shape.rows, second.shape.rows))
    row = convex.layout.affine(convex.quadratic_gradient(first).term())
    total = zero
    for part in _smooth(convex):
        if len(designs := [*filter(None, map(convex.designs[part].design, (first, second)))]) < 2:
            continue
        if by_rows and isinstance(part, SmoothLoss) and part.indices:
            left, right = (convex.row_of(part, unknown) for unknown in (first, second))
            total += part.over_rows(part.curvature, algebra.multiply(left, algebra.transpose(right)))
        else:
            left, right = map(part.form.rows_scaled, designs)
            total += algebra.multiply(algebra.transpose(left), algebra.expand(part.hessian), right)
    return total + (row.coefficients.get(second, zero) if row else zero)


def newton_model(convex: Convex, changes: Changes) -> list[Statement]:
    """gᵀh + hᵀHh/2 row by row, and each row as a weighted square. A quadratic is its own Taylor polynomial."""
    slopes = [inner(convex.gradient(u).term(), h) for u, h in changes.items()]
    model = build.add(*slopes, build.div(build.add(*_bends(convex, changes)), _TWO))
    moves = {part: convex.moved(part, changes) for part in _smooth(convex)}
    moved = substitute(convex.quadratic, {u: build.add(u, h) for u, h in changes.items()})
    rest = [moved, build.neg(convex.quadratic)] if moved != convex.quadratic else []
    by_rows = build.add(*(part.polynomial(move) for part, move in moves.items()), *rest)
    return [equal(model, by_rows), *(claim for part, move in moves.items() for claim in part.completed(move))]
