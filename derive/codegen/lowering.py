"""The one lowering: from the derived equations to a stacked least-squares, definite or constrained solve.

Whichever is chosen, the kernel confirms that it has exactly the solutions of the derived equations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from derive import operators as ops
from derive.codegen.parts import Part, part_of, pulled_back, residual
from derive.optimise.algebra.expander import Expander
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.elimination import cancelled
from derive.optimise.quadratic.layout import Affine, Layout
from derive.optimise.quadratic.squares import Squares, opened
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.optimise.variance import VarianceSteps
from derive.prover.decide import follows
from derive.prover.products import Sum
from derive.terms import SCALAR, InputError, Statement, Term, build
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


def lower(steps: QuadraticSteps, convexity: Sequence[Statement]) -> Stacked | Definite:
    """`convexity` is what the whole problem needs beyond the facts."""
    layout, squares, facts = steps.quadratic.layout, steps.curvature.squares, [*steps.derivation.facts, *convexity]
    convex = replace(layout, algebra=Expander([*layout.algebra.facts, *steps.convexity], steps.unknowns))
    if squares and not _is_one_form(squares := opened(convex, squares)):
        stacked = stacked_from(layout, squares, steps.quadratic.limits)
        if has_equations(steps, facts, stacked):
            return stacked
    definite = _definite(steps)
    z = layout.stacked({unknown: unknown for unknown in steps.unknowns})
    left = build.mul(definite.matrix, z)
    if borders := [border for u in steps.unknowns if (border := _border(steps, u))]:
        left = build.add(left, build.block([[border] for border in borders]) if len(borders) > 1 else borders[0])
    confirm(_confirmed(steps, facts, [equal(left, definite.target)], definite.constraints, [z]))
    return definite


def conditions_to_guard(problem: Optimisation) -> list[Statement]:
    """Those to test first. A definite solve tests its own matrix, and the residual is known only afterwards."""
    left_out = [part.variance.residual_condition for part in problem.parts if isinstance(part, VarianceSteps)]
    whole = (part for part in problem.parts if isinstance(part, QuadraticSteps) and not part.curvature.squares)
    left_out += [condition for part in whole for condition in part.convexity]
    return [condition for condition in problem.convexity if condition not in left_out]


def confirm(is_confirmed: bool) -> None:
    if not is_confirmed:
        why = "the kernel could not confirm that it solves the derived equations"
        raise InputError(f"no code is generated, because {why}")


def has_equations(steps: QuadraticSteps, facts: Sequence[Statement], stacked: Stacked) -> bool:
    """Whether the normal equations of the blocks have just the solutions of the derived ones."""
    values = list(steps.quadratic.layout.oriented.values())
    return _confirmed(steps, facts, _normal_equations(steps, stacked), stacked.constraints, values)


def _is_one_form(squares: Squares) -> bool:
    """xᵀAx has no factor to work with, and is best solved from A as it is given."""
    products = [product for square in squares.squares for product in square.residual.products]
    middles = [square.middle for square in squares.squares if square.middle]
    plain = len(products) == len(squares.squares) and not any(product.word for product in products)
    return plain and bool(middles) and all(middle.op is not ops.inverse for middle in middles)


def stacked_from(layout: Layout, squares: Squares, limits: Sequence[Affine]) -> Stacked:
    damping = dict.fromkeys(layout.oriented, Sum(SCALAR))
    for square in squares.squares:
        if square.is_damping:
            (unknown,) = square.residual.coefficients
            damping[unknown] += Sum.identity(SCALAR).times(square.scale * square.residual.products[0].scale ** 2)
    return Stacked(
        tuple(part_of(layout, square.residual, square) for square in squares.squares if not square.is_damping),
        tuple(value.term() if value else None for value in damping.values()),
        tuple(squares.tilt[u].term() if u in squares.tilt else None for u in layout.oriented),
        tuple(part_of(layout, limit) for limit in limits),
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
    steps: QuadraticSteps,
    facts: Sequence[Statement],
    equations: Sequence[Statement],
    constraints: Sequence[Part],
    values: Sequence[Term],
) -> bool:
    misses = [residual(constraint, values) for constraint in constraints]
    pairs = [
        (list(equations), list(steps.done["stationary"].claims)),
        ([equal(miss, build.zero(miss.shape)) for miss in misses], list(steps.quadratic.constraints)),
    ]
    both_ways = [*pairs, *((derived, lowered) for lowered, derived in pairs)]
    return all(follows(claim, [*facts, *hypotheses]) for hypotheses, claims in both_ways for claim in claims)
