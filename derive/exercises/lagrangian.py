"""The Lagrangian of a convex problem. Where there is no gradient to find, its derivatives are asked for instead."""

from derive.optimise.convex.kinked import Kinked
from derive.optimise.convex.second_order import inner
from derive.optimise.convex.steps import ConvexSteps
from derive.prover.decide import follows
from derive.terms import Statement, Term, build
from derive.terms.statement import equal


def slopes_of_lagrangian(steps: ConvexSteps) -> list[Statement]:
    """Its derivative by each unknown is the slope in the optimality conditions. No step says so, so it is checked."""
    lagrangian = build.named(
        steps.derivation.vocabulary.unused("L", "Lambda", "K"), _lagrangian(steps), *steps.unknowns
    )
    pairs = zip(steps.unknowns, steps.conditions_of_optimum, strict=False)
    claims = (equal(build.derivative(lagrangian, unknown), condition.left) for unknown, condition in pairs)
    return [claim for claim in claims if follows(claim, steps.derivation.facts)]


def _lagrangian(steps: ConvexSteps) -> Term:
    """What is to be minimised, with a line for each kinked summand and a multiple of each constraint."""
    convex = steps.convex
    terms = [convex.quadratic, *(part.value for part in steps.smooth)]
    for part in steps.kinked:
        if isinstance(part, Kinked):
            terms.append(part.total(part.ramp.line(part.at(part.multiplier), part.at(part.argument))))
        else:
            terms.append(build.neg(part.gaps(part.argument)))
    terms += map(inner, steps.multipliers, (limit.value for limit in convex.limits))
    return build.add(*(term for term in terms if term and term != build.number(0)))
