"""Gaussian moments of polynomials, by a sparse cubature that is exact.

Write each random vector as mean + Σ zₖlₖ, from the LDLᵀ factors of its covariance, with independent zₖ ~ N(0, dₖ).
In one variable, Stirling's interpolation formula gives E f(z) = Σₖ E[z²(z² − 1)…(z² − (k − 1)²)]/(2k)! · δ²ᵏf(0),
where δ is the central difference. In several, multiply these and keep the terms up to the degree of f.
For one standard variable and degree 5 the nodes are 0, ±1, ±2, with weights 1/2, 1/6, 1/12.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement, groupby, product
from math import comb, factorial, prod

from flint import fmpq, fmpq_mat, fmpq_poly

from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import Budget, Declined, Undefined
from derive.arithmetic.linear import squares
from derive.arithmetic.matrices import Matrix
from derive.arithmetic.order import Truth, definite
from derive.exact.evaluating.distributions import Laws
from derive.exact.evaluating.inspection import degree
from derive.exact.evaluating.point import Point
from derive.terms import Term

HIGHEST_DEGREE = 9
Node = tuple[tuple[int, int], ...]  # the coordinates that are not zero, with their values


def expectation(point: Point, term: Term) -> Matrix:
    return ar.total(ar.times(weight, scope.value(term)) for weight, scope in _nodes(point, [term]))


def covariance(point: Point, left: Term, right: Term) -> Matrix:
    samples = [(w, scope.value(left), ar.transpose(scope.value(right))) for w, scope in _nodes(point, [left, right])]
    left_mean = ar.total(ar.times(weight, a) for weight, a, _ in samples)
    return ar.total(ar.multiply(ar.times(weight, ar.subtract(a, left_mean)), b) for weight, a, b in samples)


def degree_in_noise(term: Term, laws: Laws) -> int:
    degrees: dict[Term, int] = {}

    def of(part: Term) -> int:
        found = degree(part, degrees, noise=True)
        if found is None:
            raise Declined("it averages something that is not a polynomial in the noise")
        return found

    for symbol, law in laws.items():
        if law.spread is not None and of(law.spread):
            raise Declined("a covariance is itself random")
        degrees[symbol] = max(of(law.mean), 1)
    return of(term)


def _nodes(point: Point, terms: Sequence[Term]) -> list[tuple[fmpq, Point]]:
    """Weights, and points with the noise set, that average the product of the terms exactly."""
    laws = point.model.laws_behind(terms)
    if point.model.is_truncated():
        raise Declined("an inequality restricts a random symbol")
    needed = sum(degree_in_noise(term, laws) for term in terms)
    if needed > HIGHEST_DEGREE:
        raise Declined(f"it takes a moment of degree above {HIGHEST_DEGREE}")
    noise = [
        (symbol, variance, direction)
        for symbol, law in laws.items()
        if law.spread is not None
        for variance, direction in squares(_semidefinite(point.value(law.spread)))
    ]
    found = []
    for node, weight in cubature([variance for _, variance, _ in noise], needed, point.budget).items():
        scope = point.with_noise(laws)
        for symbol, law in laws.items():
            shifts = (noise[k][2] * step for k, step in node if noise[k][0] is symbol)
            scope.known[symbol] = reduce(ar.add, shifts, scope.value(law.mean))
        found.append((weight, scope))
    return found


def _semidefinite(spread: Matrix) -> fmpq_mat:
    if definite(ar.rational(spread), strictly=False) is not Truth.TRUE:
        raise Undefined("a covariance is not positive semidefinite")
    return spread


def cubature(variances: Sequence[fmpq], exact_to: int, budget: Budget) -> dict[Node, fmpq]:
    """Nodes and weights for independent centred Gaussians. Some weights are negative."""
    depth = exact_to // 2
    budget.spend(comb(len(variances) + depth, depth) * 3**depth)
    rules = [[_difference_rule(variance, k) for k in range(1, depth + 1)] for variance in variances]
    weights: dict[Node, fmpq] = defaultdict(fmpq)
    for count in range(depth + 1):
        for chosen in combinations_with_replacement(range(len(variances)), count):
            orders = [(k, len(list(repeats))) for k, repeats in groupby(chosen)]
            for steps in product(*(rules[k][order - 1] for k, order in orders)):
                node = tuple((k, step) for (k, _), (step, _) in zip(orders, steps, strict=True) if step)
                weights[node] += prod(weight for _, weight in steps)
    return {node: weight for node, weight in weights.items() if weight}


def _difference_rule(variance: fmpq, k: int) -> list[tuple[int, fmpq]]:
    """The k-th term of Stirling's formula, as steps with weights."""
    in_square = prod((fmpq_poly([-j * j, 1]) for j in range(k)), start=fmpq_poly([1]))
    mean = sum((c * variance**j * prod(range(1, 2 * j, 2)) for j, c in enumerate(in_square.coeffs())), fmpq(0))
    return [(step, mean * (-1) ** (k + step) * comb(2 * k, k + step) / factorial(2 * k)) for step in range(-k, k + 1)]
