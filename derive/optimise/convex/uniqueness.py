"""When a convex problem has one optimum. A move that costs nothing shifts no square, and no strictly convex summand."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from derive import operators as ops
from derive.derivation.ledger import Inapplicable
from derive.optimise.algebra.expander import Expander
from derive.optimise.convex.linear import Sided, is_zero
from derive.optimise.convex.numbers import by_function_of_t, tidy
from derive.optimise.convex.smooth import SmoothLoss
from derive.optimise.convex.structure import Convex
from derive.terms import Op, Statement, Term, build
from derive.terms.statement import nonzero, positive

Claims = dict[Statement, list[Statement]]  # each with its hypotheses


class Uniqueness(NamedTuple):
    still: list[Term]  # the unknowns that cannot move
    claims: Claims
    is_by_curvature: bool  # whether a summand's strict convexity is used


def uniqueness(
    convex: Convex, changes: Mapping[Term, Term], known: Sequence[Statement], unused: Callable[..., str]
) -> Uniqueness:
    """With as few conditions as will do: none; positive weights; or also a matrix with independent columns."""
    rows = [*(Sided(convex.layout, square.residual) for square in convex.squares.squares), *convex.limits]
    level, strict = [*known, *map(is_zero, convex.squares_of(changes)), *convex.unmoved(changes)], Claims()

    def pinned(hypotheses: list[Statement]) -> Uniqueness:
        still = [unknown for unknown, h in changes.items() if Expander(hypotheses).holds(is_zero(h))]
        claims = (is_zero(changes[unknown]) for unknown in still)
        return Uniqueness(still, strict | {c: hypotheses for c in claims if c not in hypotheses}, bool(strict))

    if len((found := pinned(level)).still) == len(changes):
        return found
    for part in (part for part in convex.parts if isinstance(part, SmoothLoss) and not part.away_from_knot):
        if claim := _strictly_convex(part, known, build.symbol(unused("t", "x")), build.symbol(unused("s", "r"))):
            strict |= claim
            rows.append(convex.designs[part])
            level = [*level, rows[-1].unmoved(changes)]
    weights = (positive(each) for s in convex.squares.squares for each in (s.scale.term(), s.middle) if each)
    weighted = [*level, *(weight for weight in weights if not Expander(known).holds(weight))]
    found = max(found, pinned(level), pinned(weighted), key=lambda each: len(each.still))
    if len(found.still) < len(changes) and (claims := _by_rank(convex, rows, changes, weighted, unused)):
        conditions = [each for each in weighted if each not in level]
        return Uniqueness(
            list(changes), strict | {c: [*conditions, *needs] for c, needs in claims.items()}, bool(strict)
        )
    if not (found.still and found.claims):
        raise Inapplicable("no condition on the data alone was found that makes this optimum unique")
    return found


def _strictly_convex(part: SmoothLoss, known: Sequence[Statement], t: Term, s: Term) -> Claims:
    """That it is strictly above its tangents. If the curvature may be 0, its first coefficient must not be."""
    apart = [nonzero(build.sub(s, t)), *(bound for point in (s, t) for bound in part.within(part.domain, point))]
    for condition in ([], [positive(tidy(next(iter(by_function_of_t(part.curvature).values()))))]):
        if Expander([*known, *condition, *part.domain]).holds(positive(part.curvature)):
            return {positive(part.above_tangent(s, t)): [*known, *condition, *apart]}
    return {}


def _by_rank(
    convex: Convex,
    forms: Sequence[Sided],
    changes: Mapping[Term, Term],
    level: list[Statement],
    unused: Callable[..., str],
) -> Claims:
    """The forms that cannot move, one above another, take the move to 0."""
    rows = [form.row for form in forms if form.layout is convex.layout]
    if not all(any(unknown in row.coefficients for row in rows) for unknown in changes):
        return {}
    matrix, move = convex.layout.matrix(rows, convex.unknowns), convex.layout.stacked(changes)
    matrix = build.named(unused("M", "F", "K"), matrix) if matrix.op is Op.BLOCK else matrix
    move = build.named(unused("h", "g", "e"), move) if move.op is Op.BLOCK else move
    unmoved = is_zero(build.mul(matrix, move))
    regular = [unmoved, ops.full_column_rank(matrix)]
    is_shown = Expander(level).holds(unmoved) and Expander(regular).holds(is_zero(move))
    return {is_zero(move): regular} if is_shown else {}
