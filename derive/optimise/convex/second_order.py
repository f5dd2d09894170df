"""Claims on the curvature of a convex problem: its Hessian, Newton's step, and when the minimum is unique."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations_with_replacement, pairwise
from typing import NamedTuple

from derive import operators as ops
from derive.derivation.ledger import Inapplicable
from derive.optimise.algebra.expander import Expander
from derive.optimise.convex.linear import Linear, is_zero
from derive.optimise.convex.numbers import by_function_of_t, tidy
from derive.optimise.convex.smooth import Loss, Smooth
from derive.optimise.convex.structure import Convex
from derive.optimise.quadratic.layout import Affine
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, Shape, Statement, Term, build
from derive.terms.binding import substitute
from derive.terms.statement import equal, nonzero, positive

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
        if by_rows and isinstance(part, Loss) and part.indices:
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


class Uniqueness(NamedTuple):
    still: list[Term]  # the changes that must be zero
    strict: list[Statement]  # that a summand is strictly above its tangents
    needs: dict[Statement, list[Statement]]  # the hypotheses of each claim

    @property
    def given(self) -> list[Statement]:
        return list(dict.fromkeys(each for needs in self.needs.values() for each in needs))


def uniqueness(convex: Convex, changes: Changes, known: Sequence[Statement], names: tuple[str, str]) -> Uniqueness:
    """A change that costs nothing moves no square, and no argument of a strictly convex summand.

    Where that does not pin the unknowns down, the condition is that the matrices of all those have no common kernel.
    """
    rows = [*(Linear(convex.layout, s.residual) for s in convex.squares.squares), *convex.limits]
    level = [*(equal(each, build.number(0)) for each in convex.squares_of(changes)), *convex.unmoved(changes)]
    strict: dict[Statement, list[Statement]] = {}

    def pinned(*more: Statement) -> list[Term]:
        algebra = Expander([*known, *level, *more])
        return [h for h in changes.values() if algebra.holds(is_zero(h))]

    losses = [part for part in convex.parts if isinstance(part, Loss) and not part.away_from_knot]
    for part in losses if len(pinned()) < len(changes) else ():
        if (claim := _strictly_convex(part, known, names)) is not None:
            strict |= claim
            level.append(convex.designs[part].unmoved(changes))
            rows.append(convex.designs[part])
    regular, still = list[Statement](), pinned()
    for condition in _conditions(convex, [each.row for each in rows if each.layout is convex.layout], known):
        if len(still) < len(changes) and len(more := pinned(*condition)) > len(still):
            regular, still = condition, more
    if not still:
        raise Inapplicable("no condition on the data alone was found that makes this optimum unique")
    needs = {is_zero(h): [*known, *level, *regular] for h in still}
    return Uniqueness(still, list(strict), strict | needs)


def _strictly_convex(
    part: Loss, known: Sequence[Statement], names: tuple[str, str]
) -> dict[Statement, list[Statement]] | None:
    """The claim with its hypotheses. If the curvature may be 0, its first coefficient must not be."""
    t, s = map(build.symbol, names)
    claim, apart = positive(part.above_tangent(s, t)), [nonzero(build.sub(s, t))]
    apart += [bound for point in (s, t) for bound in part.within(part.domain, point)]
    for condition in ([], [positive(tidy(next(iter(by_function_of_t(part.curvature).values()))))]):
        if Expander([*known, *condition, *part.domain]).holds(positive(part.curvature)):
            return {claim: [*known, *condition, *apart]}
    return None


def _conditions(convex: Convex, rows: Sequence[Affine], known: Sequence[Statement]) -> Iterator[list[Statement]]:
    """That the squares have positive weights; and that all the rows, or the first, have independent columns."""
    algebra = Expander(known)
    weights = [positive(each) for s in convex.squares.squares for each in (s.scale.term(), s.middle) if each]
    yield (needed := [weight for weight in weights if not algebra.holds(weight)])
    for some in (rows, rows[:1]):
        if all(any(u in row.coefficients for row in some) for u in convex.unknowns):
            yield [*needed, ops.full_column_rank(convex.layout.matrix(some, convex.unknowns))]
