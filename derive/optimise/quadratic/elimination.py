"""Closed forms, by eliminating one unknown at a time as a person would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from derive import operators as ops
from derive.exact import small_witness
from derive.notation import unicode
from derive.operators import full_column_rank
from derive.optimise.algebra.expander import Expander
from derive.optimise.algebra.factoring import bracketed
from derive.optimise.quadratic.abbreviations import Namer, with_powers
from derive.optimise.quadratic.layout import Affine, Layout, joined
from derive.optimise.quadratic.reduction import divided, without_common_factor, without_fractions
from derive.optimise.quadratic.system import Quadratic
from derive.prover.products import Scale, Sum
from derive.terms import InputError, Op, Relation, Shape, Statement, Term, build
from derive.terms.binding import free_symbols, substitute
from derive.terms.existence import conditions
from derive.terms.statement import equal

System = Mapping[Term, Affine]  # an equation for each unknown and each multiplier


class Pivot(NamedTuple):
    unknown: Term
    row: Affine  # the equation that is solved for it
    inverse: Sum  # of its coefficient there
    dropped: Term | None  # the matrix that was taken off both sides


@dataclass(frozen=True)
class ClosedForm:
    values: dict[Term, Term]  # each unknown and multiplier, in terms of the data
    shown: tuple[Statement, ...]  # the same, where a later line may use an earlier unknown
    unique: bool = True
    system: Statement | None = None  # Kz = g, with a name for each part, if it is solved as a whole
    cancelled: tuple[Statement, ...] = ()  # that the scalars which were divided out, and no longer show, are not 0
    dropped: tuple[Statement, ...] = ()  # that the matrices taken off both sides are invertible, if they may not be
    enough: tuple[Statement, ...] = ()  # the equations without those matrices


def closed_forms(quadratic: Quadratic, system: System, convex: bool, name: Namer) -> Iterator[ClosedForm]:
    """The best first: by elimination, if the objective is convex everywhere, and then from the whole system at once."""
    short = {unknown: row.map(quadratic.abbreviations.with_weights) for unknown, row in system.items()}
    pivots = _eliminate(quadratic, short) if convex else None
    if pivots:
        found = _substitute_back(quadratic, pivots)
        if _can_exist(quadratic, list(found.values.values())):
            yield found
    yield _at_once(quadratic, system, name)


def _is_readable(quadratic: Quadratic, pivots: Sequence[Pivot]) -> bool:
    """With three unknowns, or three inverses, nested in one another, one block matrix is easier to read."""
    divisors = {pivot.unknown: pivot.inverse.term() for pivot in pivots if pivot.inverse.products[0].factors}
    unknowns = [unknown for unknown in divisors if unknown in quadratic.unknowns]
    return len(unknowns) <= 2 and sum(bool(free_symbols(divisor)) for divisor in divisors.values()) <= 2


def _at_once(quadratic: Quadratic, system: System, name: Namer) -> ClosedForm:
    matrix = quadratic.full.matrix(list(system.values()), list(system))
    regular = _can_exist(quadratic, [ops.inverse(matrix)])
    if not regular and (not quadratic.squares or quadratic.squares.tilt):
        why = f"{unicode(matrix)} is singular, so the objective is linear along some direction"
        raise InputError(f"there is no optimum in general: {why}", quadratic.objective.span)
    z, target = quadratic.full.stacked({u: u for u in system}), quadratic.full.targets(list(system.values()))
    named = None
    if regular:
        matrix, z, target = (
            build.named(name(*n), part) for n, part in zip(("KMA", "zvx", "grb"), (matrix, z, target), strict=True)
        )
        named = equal(build.mul(matrix, z), target)
    whole = build.mul(ops.inverse(matrix) if regular else ops.pinv(matrix), target)
    return ClosedForm({u: _part(quadratic.full, u, whole) for u in system}, (equal(z, whole),), regular, named)


def _can_exist(quadratic: Quadratic, terms: Sequence[Term]) -> bool:
    """Whether the inverses in the terms exist for some data, without forcing a size that the facts leave free."""
    facts = quadratic.algebra.facts
    if all(map(quadratic.algebra.holds, conditions(*terms))):
        return True
    example = small_witness(facts, terms)
    return example is not None and (not example.forced or example.forced == getattr(small_witness(facts), "forced", ()))


def _part(layout: Layout, unknown: Term, whole: Term) -> Term:
    """The rows of a stacked solution that belong to one unknown."""
    if len(layout.oriented) > 1:
        length = layout.length(unknown)
        own = Sum.identity(Shape(length, length)).term()
        picks = [own if u == unknown else build.zero(Shape(length, layout.length(u))) for u in layout.oriented]
        whole = build.mul(joined([picks]), *whole.args)
    return build.transpose(whole) if layout.is_transposed(unknown) else whole


def _eliminate(quadratic: Quadratic, system: System) -> list[Pivot] | None:
    layout, algebra, pending = quadratic.full, quadratic.algebra, dict(system)
    pivots = []
    while pending:
        choices = [(owner, unknown) for owner, row in reversed(pending.items()) for unknown in row.coefficients]
        ranks = {pair: rank for pair in choices if (rank := _rank(quadratic, pending[pair[0]], *pair)) is not None}
        if not ranks:
            return None
        owner, unknown = min(ranks, key=ranks.__getitem__)
        dropped, row = without_common_factor(algebra, pending.pop(owner))
        row = without_fractions(algebra, row, unknown)
        if unknown in quadratic.unknowns and all(p.scale.number < 0 for p in row.coefficients[unknown].products):
            row = row.times(Scale.of(-1))
        inverse = algebra.inverse(bracketed(algebra, row.coefficients[unknown]))
        rest = _without(row, unknown)
        pivots.append(Pivot(unknown, row, inverse, dropped))
        if not _is_readable(quadratic, pivots):
            return None
        for key, other in pending.items():
            if unknown in other.coefficients:
                factor = algebra.multiply(other.coefficients[unknown], inverse)
                pending[key] = _without(other, unknown) - layout.premultiplied(factor, rest)
    return pivots


def _rank(quadratic: Quadratic, row: Affine, owner: Term, unknown: Term) -> int | None:
    """First an unknown that a constraint gives outright, then an intercept, other scalars, vectors, multipliers."""
    coefficient, multipliers = row.coefficients[unknown], quadratic.multipliers
    if owner != unknown:
        scale = coefficient.multiple_of_identity
        outright = scale is not None and not scale.powers and (owner in multipliers) != (unknown in multipliers)
        return 0 if outright else None
    if unknown in multipliers:
        return 4
    if not coefficient.shape.is_scalar:
        return 3
    return 1 if any(node.op in (Op.ONES, Op.SIZE) for node in coefficient.term().walk()) else 2


def _without(row: Affine, unknown: Term) -> Affine:
    return Affine({other: value for other, value in row.coefficients.items() if other != unknown}, row.target)


def cancelled(layout: Layout, row: Affine) -> Affine:
    """The equation without its common factor, if that loses no solution."""
    factor, rest = without_common_factor(layout.algebra, row)
    return rest if factor and layout.algebra.holds(full_column_rank(factor)) else row


def _substitute_back(quadratic: Quadratic, pivots: Sequence[Pivot]) -> ClosedForm:
    layout = quadratic.full
    known: dict[Term, Sum] = {}  # a multiplier's value, or an unknown's symbol
    values: dict[Term, Term] = {}
    shown = []
    for pivot in reversed(pivots):
        unknown, value = pivot.unknown, _value(quadratic, pivot, known)
        formula = with_powers(quadratic.abbreviations.with_projectors(value.term()) if pivots[1:] else value.term())
        values[unknown] = substitute(formula, values)
        known[unknown] = value if unknown in quadratic.multipliers else Sum.letter(unknown)
        shown += [] if unknown in quadratic.multipliers else [equal(unknown, formula)]
    visible = Expander([*layout.algebra.facts, *conditions(*values.values())])
    scalars = (c for c in conditions(*(pivot.inverse.term() for pivot in pivots)) if c.relation is Relation.UNEQUAL)
    matrices = (full_column_rank(pivot.dropped) for pivot in pivots if pivot.dropped)
    cancelled, dropped = (tuple(c for c in needs if not visible.holds(c)) for needs in (scalars, matrices))
    enough = tuple(layout.equation(pivot.row) for pivot in reversed(pivots)) if dropped else ()
    return ClosedForm(values, tuple(shown), cancelled=cancelled, dropped=dropped, enough=enough)


def _value(quadratic: Quadratic, pivot: Pivot, known: Mapping[Term, Sum]) -> Sum:
    """Apart stand the point that the solution moves from, the move, and the correction for the constraints."""
    layout, algebra, (unknown, row, inverse, _) = quadratic.full, quadratic.algebra, pivot
    start, free = divided(algebra, row.target, row.coefficients[unknown])
    bound = Sum(free.shape)
    for other, coefficient in _without(row, unknown).coefficients.items():
        share = algebra.multiply(coefficient, layout.turn(other, known[other]))
        is_correction = other in quadratic.multipliers and inverse.multiple_of_identity is None
        free, bound = (free, bound - share) if is_correction else (free - share, bound)

    def solved(right: Sum) -> Sum:
        if layout.is_transposed(unknown):
            return algebra.multiply(bracketed(algebra, algebra.transpose(right)), algebra.transpose(inverse))
        return algebra.multiply(inverse, bracketed(algebra, right))

    return layout.turn(unknown, start) + solved(free) + solved(bound)
