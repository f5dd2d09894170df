"""Closed forms, by eliminating one unknown at a time as a person would."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from derive import operators as ops
from derive.exact import small_witness
from derive.notation import unicode
from derive.operators import full_column_rank
from derive.optimise.algebra.expander import Expander
from derive.optimise.algebra.factoring import bracketed
from derive.optimise.quadratic.layout import Affine, Layout, joined
from derive.optimise.quadratic.system import Namer, Quadratic
from derive.prover.products import Product, Sum
from derive.terms import InputError, Op, Relation, Shape, Statement, Term, build
from derive.terms.binding import free_symbols, substitute, transform
from derive.terms.existence import conditions
from derive.terms.statement import equal

Pivot = tuple[Term, Sum, Affine]  # an unknown, the inverse of its coefficient, and the rest of its equation


@dataclass(frozen=True)
class ClosedForm:
    values: dict[Term, Term]  # each unknown and multiplier, in terms of the data
    shown: tuple[Statement, ...]  # the same, where a later line may use an earlier unknown
    unique: bool = True
    system: Statement | None = None  # Kz = g, with a name for each part, if it is solved as a whole
    cancelled: tuple[Statement, ...] = ()  # that the scalars which were divided out, and no longer show, are not 0


def closed_forms(quadratic: Quadratic, convex: bool, name: Namer) -> Iterator[ClosedForm]:
    """The best first: by elimination, if the objective is convex everywhere, and then from the whole system at once."""
    pivots = _eliminate(quadratic) if convex else None
    if pivots:
        found = _substitute_back(quadratic, pivots, name)
        if _can_exist(quadratic, list(found.values.values())):
            yield found
    yield _at_once(quadratic, name)


def _is_readable(quadratic: Quadratic, pivots: Sequence[Pivot]) -> bool:
    """With three unknowns, or three inverses, nested in one another, one block matrix is easier to read."""
    divisors = {unknown: inverse.term() for unknown, inverse, _ in pivots if inverse.products[0].factors}
    unknowns = [unknown for unknown in divisors if unknown in quadratic.unknowns]
    return len(unknowns) <= 2 and sum(bool(free_symbols(divisor)) for divisor in divisors.values()) <= 2


def _at_once(quadratic: Quadratic, name: Namer) -> ClosedForm:
    system = quadratic.system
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


def _eliminate(quadratic: Quadratic) -> list[Pivot] | None:
    layout, algebra, pending = quadratic.full, quadratic.algebra, quadratic.system
    pivots = []
    while pending:
        choices = [(owner, unknown) for owner, row in reversed(pending.items()) for unknown in row.coefficients]
        ranks = {pair: rank for pair in choices if (rank := _rank(quadratic, pending[pair[0]], *pair)) is not None}
        if not ranks:
            return None
        owner, unknown = min(ranks, key=ranks.__getitem__)
        row = cancelled(layout, pending.pop(owner))
        inverse = algebra.inverse(bracketed(algebra, row.coefficients[unknown]))
        rest = _without(row, unknown)
        pivots.append((unknown, inverse, rest))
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
    """The equation without an invertible matrix that all its terms start with: K(K + λI)c = Ky."""
    first, *others = {product.word[:1] for product in row.products}
    if others or not first or not first[0].shape.is_square or not layout.algebra.holds(full_column_rank(first[0])):
        return row

    def shorter(total: Sum) -> Sum:
        return Sum(total.shape, tuple(Product(scale, word[1:]) for scale, word in total.products))

    return Affine({unknown: shorter(value) for unknown, value in row.coefficients.items()}, shorter(row.target))


def _substitute_back(quadratic: Quadratic, pivots: Sequence[Pivot], name: Namer) -> ClosedForm:
    layout = quadratic.full
    known: dict[Term, Sum] = {}  # a multiplier's value, or an unknown's symbol
    values: dict[Term, Term] = {}
    names: dict[Term, Term] = {}
    shown = []
    for pivot in reversed(pivots):
        unknown, value = pivot[0], _value(layout, pivot, known)
        formula = transform(value.term(), lambda node: _named(node, names, name) if len(pivots) > 1 else node)
        values[unknown] = substitute(formula, values)
        known[unknown] = value if unknown in quadratic.multipliers else Sum.letter(unknown)
        shown += [] if unknown in quadratic.multipliers else [equal(unknown, formula)]
    visible = conditions(*values.values())
    divided = (c for c in conditions(*(inverse.term() for _, inverse, _ in pivots)) if c.relation is Relation.UNEQUAL)
    known_too = Expander([*layout.algebra.facts, *visible])
    return ClosedForm(values, tuple(shown), cancelled=tuple(c for c in divided if not known_too.holds(c)))


def _value(layout: Layout, pivot: Pivot, known: Mapping[Term, Sum]) -> Sum:
    algebra, (unknown, inverse, rest) = layout.algebra, pivot
    right = rest.target
    for other, coefficient in rest.coefficients.items():
        right -= algebra.multiply(coefficient, layout.turn(other, known[other]))
    if layout.is_transposed(unknown):
        return algebra.multiply(bracketed(algebra, algebra.transpose(right)), algebra.transpose(inverse))
    return algebra.multiply(inverse, bracketed(algebra, right))


def _named(node: Term, names: dict[Term, Term], name: Namer) -> Term:
    """I − 11ᵀ/n is the centring matrix C, and I − Z(ZᵀZ)⁻¹Zᵀ the residual maker M."""
    match node:
        case Term(Op.ADD, [Term(Op.IDENTITY), Term(Op.NEG, [Term(Op.MUL)])]):
            if node not in names:
                names[node] = build.named(name("M", "N") if free_symbols(node) else name("C", "H", "J"), node)
            return names[node]
    return node
