"""The one lowering: from the derived equations to a stacked least-squares, definite or constrained solve.

Whichever is chosen, the kernel confirms that it has exactly the solutions of the derived equations.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from derive import operators as ops
from derive.codegen.blocks import Part, grams, part_of, pulled_back, residual
from derive.optimise.propose.elimination import cancelled
from derive.optimise.propose.expander import Expander
from derive.optimise.propose.products import Scale, Sum
from derive.optimise.propose.squares import Square, Squares, completed
from derive.optimise.quadratic_steps import QuadraticSteps
from derive.prover.decide import follows
from derive.terms import SCALAR, InputError, Op, Statement, Term, build
from derive.terms.statement import equal


@dataclass(frozen=True)
class Stacked:
    """Minimise Σ blocks + Σⱼ dampingⱼ‖zⱼ‖² − 2 Σⱼ tiltⱼᵀzⱼ."""

    blocks: tuple[Part, ...]
    damping: tuple[Term | None, ...]
    tilt: tuple[Term | None, ...]
    constraints: tuple[Part, ...]


@dataclass(frozen=True)
class Definite:
    """Minimise zᵀAz/2 − bᵀz, for the unknowns stacked in z."""

    matrix: Term
    target: Term
    constraints: tuple[Part, ...]


def lower(steps: QuadraticSteps) -> Stacked | Definite:
    squares = _opened(steps)
    if squares and not _is_one_form(squares):
        stacked = _stacked(steps, squares)
        if _confirmed(
            steps,
            _normal_equations(steps, stacked),
            stacked.constraints,
            list(steps.quadratic.layout.oriented.values()),
        ):
            return stacked
    definite, layout = _definite(steps), steps.quadratic.layout
    z = layout.stacked({unknown: unknown for unknown in steps.unknowns})
    left = build.mul(definite.matrix, z)
    if borders := [border for u in steps.unknowns if (border := _border(steps, u))]:
        left = build.add(left, build.block([[border] for border in borders]) if len(borders) > 1 else borders[0])
    if _confirmed(steps, [equal(left, definite.target)], definite.constraints, [z]):
        return definite
    raise InputError("no code is generated, because the kernel could not confirm that it solves the derived equations")


def _opened(steps: QuadraticSteps) -> Squares | None:
    """The squares. A middle such as XᵀX + λI is opened into squares of its own, so that it is never formed."""
    layout, squares = steps.quadratic.layout, steps.curvature.squares
    if squares is None:
        return None
    algebra, opened = Expander([*layout.algebra.facts, *steps.convexity], layout.algebra.unknowns), []
    for square in squares.squares:
        found = grams(algebra, square.middle) if square.middle and square.middle.op in (Op.ADD, Op.NAMED) else None
        parts, damping = found or ([], None)
        for part in parts:
            inside = layout.premultiplied(algebra.expand(part.design[0] or part.scale), square.residual)
            opened.append(Square(square.scale * _scale(algebra, part.scale), inside, part.middle))
        if damping or not found:
            opened.append(Square(square.scale * _scale(algebra, damping), square.residual, None) if damping else square)
    if len(steps.unknowns) > 1 or not squares.tilt:
        return Squares(tuple(opened), squares.tilt)
    opened, tilt = completed(algebra, opened, squares.tilt[steps.unknowns[0]])
    return Squares(tuple(opened), {steps.unknowns[0]: tilt} if tilt else {})


def _scale(algebra: Expander, term: Term) -> Scale:
    return algebra.expand(term).multiple_of_identity or Scale.of(term)


def _is_one_form(squares: Squares) -> bool:
    """xᵀAx has no factor to work with, and is best solved from A as it is given."""
    products = [product for square in squares.squares for product in square.residual.products]
    middles = [square.middle for square in squares.squares if square.middle]
    plain = len(products) == len(squares.squares) and not any(product.word for product in products)
    return plain and bool(middles) and all(middle.op is not ops.inverse for middle in middles)


def _stacked(steps: QuadraticSteps, squares: Squares) -> Stacked:
    layout = steps.quadratic.layout
    damping = dict.fromkeys(steps.unknowns, Sum(SCALAR))
    for square in squares.squares:
        if square.is_damping:
            (unknown,) = square.residual.coefficients
            damping[unknown] += Sum.identity(SCALAR).times(square.scale * square.residual.products[0].scale ** 2)
    return Stacked(
        tuple(part_of(layout, square.residual, square) for square in squares.squares if not square.is_damping),
        tuple(value.term() if value else None for value in damping.values()),
        tuple(squares.tilt[u].term() if u in squares.tilt else None for u in steps.unknowns),
        tuple(part_of(layout, limit) for limit in steps.quadratic.limits),
    )


def _definite(steps: QuadraticSteps) -> Definite:
    layout, rows, limits = steps.quadratic.layout, steps.quadratic.rows, steps.quadratic.limits
    if len(rows) == 1 and not limits and not steps.convexity:
        shorter = cancelled(layout, rows[0])
        if all(
            not product.word and product.scale.number > 0
            for product in shorter.coefficients[steps.unknowns[0]].products
        ):
            rows = [shorter]
    constraints = (Part((layout.matrix([c], steps.unknowns),), c.target.term() if c.target else None) for c in limits)
    return Definite(layout.matrix(rows, steps.unknowns), layout.targets(rows), tuple(constraints))


def _normal_equations(steps: QuadraticSteps, stacked: Stacked) -> list[Statement]:
    values = list(steps.quadratic.layout.oriented.values())
    equations = []
    for k, (z, damping, tilt) in enumerate(zip(values, stacked.damping, stacked.tilt, strict=True)):
        terms = [pulled_back(block, k, values) for block in stacked.blocks if block.design[k]]
        terms += filter(None, [damping and build.mul(damping, z), _border(steps, steps.unknowns[k])])
        equations.append(equal(build.add(*terms), tilt or build.zero(z.shape)))
    return equations


def _border(steps: QuadraticSteps, unknown: Term) -> Term | None:
    """Cᵀν, the multipliers' share in the equation of one unknown."""
    quadratic = steps.quadratic
    if not quadratic.multipliers:
        return None
    row = quadratic.system[unknown]
    terms = [
        build.mul(row.coefficients[m].term(), quadratic.full.oriented[m])
        for m in quadratic.multipliers
        if m in row.coefficients
    ]
    return build.add(*terms) if terms else build.zero(row.target.shape)


def _confirmed(
    steps: QuadraticSteps, equations: Sequence[Statement], constraints: Sequence[Part], values: Sequence[Term]
) -> bool:
    facts = [*steps.derivation.facts, *steps.problem.convexity]
    misses = [residual(constraint, values) for constraint in constraints]
    pairs = [
        (list(equations), list(steps.done["stationary"].claims)),
        ([equal(miss, build.zero(miss.shape)) for miss in misses], list(steps.quadratic.constraints)),
    ]
    both_ways = [*pairs, *((derived, lowered) for lowered, derived in pairs)]
    return all(follows(claim, [*facts, *hypotheses]) for hypotheses, claims in both_ways for claim in claims)
