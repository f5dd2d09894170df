"""A sparse cubature that is exact for polynomials in independent, centred variables.

In one variable, Stirling's interpolation formula gives E f(z) = Σₖ E[z²(z² − 1)…(z² − (k − 1)²)]/(2k)! · δ²ᵏf(0),
where δ is the central difference, and like terms of odd order, which vanish for a Gaussian. In several, multiply these
and keep the terms up to the degree of f. For one standard Gaussian and degree 5 the nodes are 0, ±1, ±2, with weights
1/2, 1/6, 1/12.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement, groupby, product
from math import comb, factorial, prod
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from derive.arithmetic.limits import Budget, Declined

HIGHEST_DEGREE = 9
Node = Sequence[tuple[int, int | fmpq]]  # the coordinates that are not zero, with their values


class Variable(NamedTuple):
    """Half of its variance is Gaussian, and half comes from Poisson jumps. With jumps of 0 it is all Gaussian."""

    variance: fmpq
    jump: fmpq = fmpq(0)

    def moments(self, highest: int) -> list[fmpq]:
        cumulants = [fmpq(0), fmpq(0), self.variance, *(self.variance * self.jump**k / 2 for k in range(1, highest))]
        found = [fmpq(1)]
        for n in range(highest):
            found.append(sum((comb(n, k) * cumulants[k + 1] * found[n - k] for k in range(n + 1)), fmpq(0)))
        return found


def cubature(variables: Sequence[Variable], exact_to: int, budget: Budget) -> dict[Node, fmpq]:
    """Nodes and weights. Some weights are negative."""
    if exact_to > HIGHEST_DEGREE:
        raise Declined(f"it takes a moment of degree above {HIGHEST_DEGREE}")
    depth = exact_to // 2
    budget.spend(comb(len(variables) + depth, depth) * 3**depth)
    rules = [[_difference_rule(variable, k) for k in range(1, depth + 1)] for variable in variables]
    weights: dict[Node, fmpq] = defaultdict(fmpq)
    for count in range(depth + 1):
        for chosen in combinations_with_replacement(range(len(variables)), count):
            orders = [(k, len(list(repeats))) for k, repeats in groupby(chosen)]
            for steps in product(*(rules[k][order - 1] for k, order in orders)):
                node = tuple((k, step) for (k, _), (step, _) in zip(orders, steps, strict=True) if step)
                weights[node] += prod(weight for _, weight in steps)
    return {node: weight for node, weight in weights.items() if weight}


def _difference_rule(variable: Variable, k: int) -> list[tuple[int, fmpq]]:
    """The terms of orders 2k and 2k + 1 in Stirling's formula, as steps with weights."""
    falling = prod((fmpq_poly([j, 1]) for j in range(1 - k, k)), start=fmpq_poly([1]))
    moments = variable.moments(2 * k + 1)
    even, odd = (
        sum((c * moments[j] for j, c in enumerate((falling * fmpq_poly(last)).coeffs())), fmpq(0))
        for last in ([0, 1], [-k * k, 0, 1])
    )
    shares = [(0, even / factorial(2 * k)), *((side, side * odd / 2 / factorial(2 * k + 1)) for side in (-1, 1) if odd)]
    steps = range(-k, k + 1)
    return [(side + s, share * (-1) ** (k + s) * comb(2 * k, k + s)) for side, share in shares for s in steps]
