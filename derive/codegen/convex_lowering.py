"""What the convex routines are told, with the kernel's confirmation that it is the problem of the derivation."""

from collections.abc import Sequence
from dataclasses import replace

from derive.codegen.lowering import Stacked, confirm, stacked_from
from derive.codegen.parts import part_of, pulled_back, residual
from derive.optimise.convex.kinked import Bent, Kinked
from derive.optimise.convex.linear import is_zero
from derive.optimise.convex.steps import ConvexSteps
from derive.optimise.convex.structure import Convex
from derive.prover.decide import follows
from derive.terms import Statement, build
from derive.terms.statement import equal


def lower_convex(steps: ConvexSteps, convexity: Sequence[Statement]) -> Stacked:
    """The blocks. Beside them, each function in pieces must be its ramp."""
    convex, facts = steps.convex, [*steps.derivation.facts, *convexity]
    constraints = tuple(part_of(*limit) for limit in convex.limits)
    stacked = replace(stacked_from(convex.layout, convex.squares, ()), constraints=constraints)
    claims = _same_gradients(convex, stacked)
    claims += [equal(part.formula, part.ramp.formula) for part in convex.parts if isinstance(part, Kinked | Bent)]
    confirm(all(follows(claim, facts) for claim in claims))
    for block, limit in zip(stacked.constraints, convex.limits, strict=True):
        lowered = residual(block, list(limit.layout.oriented.values()))
        confirm(follows(is_zero(lowered), [*facts, is_zero(limit.value)]))
    return stacked


def _same_gradients(convex: Convex, stacked: Stacked) -> list[Statement]:
    """Quadratics with the same gradient differ by a constant."""
    layout, claims = convex.layout, []
    values = list(layout.oriented.values())
    for k, (unknown, z) in enumerate(layout.oriented.items()):
        terms = [build.zero(z.shape), *(pulled_back(block, k, values) for block in stacked.blocks if block.design[k])]
        terms += [build.mul(damping, z)] if (damping := stacked.damping[k]) else []
        terms += [build.neg(tilt)] if (tilt := stacked.tilt[k]) else []
        slope = layout.turn(unknown, convex.quadratic_gradient(unknown)).term()
        claims.append(equal(build.mul(build.number(2), build.add(*terms)), slope))
    return claims
