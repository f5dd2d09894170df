"""The last resort for a problem with too many unknowns for a dense triangle."""

import itertools

import numpy as np
from scipy import linalg, sparse

from numeric.routines.arrays import column_dots, row_maxima, scaled_rows
from numeric.routines.checks import EPSILON, Array
from numeric.routines.guards import as_matrix
from numeric.routines.precise import corrected, precise_product
from numeric.routines.problem import NO_MINIMUM, Problem, Solution, UnboundedError, whole_views
from numeric.routines.refine import EXACT_FIT, TINY, linear_term, total_descent
from numeric.routines.saddle import saddle_inverse
from numeric.routines.sparse_term import IdentityTerm
from numeric.routines.terms import Term
from numeric.routines.weights import FullWeight
from numeric.routines.words import MOST_BITS, Words, add_up, entrywise_product, negated, power_above, shifted

PROBES = 16


class LargeSparse:
    """A problem, with a saddle-point factorisation that sees singular values down to α. Points are in scaled units."""

    def __init__(self, problem: Problem, units: Array, exponents: Array, squared: bool) -> None:
        self.problem, self.units, self.squared, self.width = problem, units, squared, len(units)
        self.has_squares = any(isinstance(term.weight, FullWeight) for term in problem.terms)
        self.alpha = 2.0**-20 if squared or self.has_squares else 2.0**-44
        self.tilt = [] if problem.tilt is None else [units * problem.tilt]
        self.rows, self.targets = sparse.csr_array((0, self.width)), np.zeros((0, problem.shape[1]))
        if (constraint := problem.constraint) is not None:
            rows = sparse.csr_array(constraint.matrix) @ as_matrix(shifted(units[:, 0], -exponents))
            factors = 1 / power_above(row_maxima(rows))
            self.rows = scaled_rows(rows, factors)
            self.targets = factors * (np.zeros(problem.shape[1]) if constraint.target is None else constraint.target)
        norm = shifted(units, (exponents.min() - exponents)[:, None])
        self.norm = norm / norm.max()  # Weights that give the norm in the caller's units.
        self.inverse = saddle_inverse(problem.terms, units, self.rows, self.alpha, squared)

    def value(self, terms: list[Term], x: Words) -> Array:
        return total_descent(terms, [], [self.units * word for word in x], MOST_BITS)[1]

    def refined(self, terms: list[Term], tilt: Words, targets: Array, start: Array, bits: float) -> tuple[Words, float]:
        """The minimiser of these terms, to `bits` beyond float64, and its relative error."""
        multipliers, precision = [np.zeros_like(targets)], min(bits - 2 * np.log2(self.alpha), MOST_BITS)

        def correction(x: Words) -> Array:
            pieces = total_descent(terms, [], [self.units * word for word in x], precision)[0]
            pieces, gap = [*tilt, *(self.units * piece for piece in pieces)], targets
            if len(gap):
                pieces += negated(precise_product(self.rows.T, multipliers))
                gap = add_up([gap, *negated(precise_product(self.rows, x))])[0]
            step = self.inverse(np.concatenate([add_up(pieces)[0], gap]))
            multipliers[:] = add_up([*multipliers, step[self.width :]])
            return step[: self.width]

        return corrected(correction, start, bits)

    def projected(self, x: Array, times: int = 1) -> Array:
        """α²(G + α²I)⁻¹x keeps what lies along singular values below α."""
        for _ in range(times):
            x = self.alpha**2 * self.inverse(np.pad(x, ((0, len(self.targets)), (0, 0))))[: self.width]
        return x

    def nullity(self) -> tuple[int, bool]:
        """How many singular values lie below α, and whether that is a count and not an estimate."""
        start = np.linalg.qr(np.random.default_rng(0).standard_normal((self.width, PROBES)))[0]
        once = self.projected(start)
        count = int(np.count_nonzero(linalg.svdvals(self.projected(np.linalg.qr(once)[0])) > 0.05))
        return (count, True) if count < PROBES else (round(self.width * column_dots(start, once).mean()), False)

    def limit(self, terms: list[Term], tilt: Words, targets: Array, start: Array) -> tuple[Words, Array] | None:
        """The minimiser nearest to `start`, by ridge steps that are each centred on the last; and their drift.

        Where the objective is flat but sloped, if only by rounding, each step drifts alike. That is taken out.
        """
        x, last, best = [start], [np.zeros_like(start)], np.inf
        for count in itertools.count(1):
            centre = [(self.alpha * self.norm) ** 2 * word for word in x]
            moved, error = self.refined([*terms, self.damping], [*tilt, *centre], targets, x[0], bits=12)
            x, step = moved, add_up([*moved, *negated(x)])
            point = add_up([*x, *entrywise_product([-float(count)], step)])
            scale = (np.abs(point[0]) + np.abs(start) + np.abs(x[0]) / 256).max(axis=0) + TINY
            change = (np.abs(add_up([*step, *negated(last)])[0]).max(axis=0) / scale).max()
            if error > EPSILON or not change < best / 4:
                break
            if change <= EPSILON:
                return point, step[0]
            last, best = step, change if count > 1 else np.inf
        return None

    def is_null(self, x: Words, tolerance: float) -> bool:
        """Whether each term, however light, is blind to x. Plain damping may see it: that picks the least norm too."""
        for term in self.problem.terms:
            if isinstance(term, IdentityTerm) and term.target is None and term.is_uniform:
                continue
            for tier in term.untargeted().tiers():
                gross = np.square(x[0]).sum() * np.square(tier.sizes * self.units[:, 0]).max()
                if self.value([tier], x) > (tolerance if self.has_squares else tolerance**2) * gross:
                    return False
        return True

    def least_norm(self, probe: Array) -> Words | None:
        """None unless what lies below α is truly null, which the probe shows once it has moved to the null space."""
        terms, rounding = self.problem.terms, self.problem.rounding
        self.damping = IdentityTerm(self.width, None, 1.0, factors=self.alpha * self.norm / self.units)
        above_floor = np.sqrt(np.maximum(self.norm**2 - 1 / 256, 0)) * self.alpha / self.units
        damped = [*terms, IdentityTerm(self.width, None, 1.0, factors=above_floor)]
        self.inverse = saddle_inverse(damped, self.units, self.rows, self.alpha / 16, self.squared)
        null = self.limit([term.untargeted() for term in terms], [], np.zeros((len(self.targets), 1)), probe)
        if null is None or not self.is_null(null[0], rounding):
            return None
        if (found := self.limit(terms, self.tilt, self.targets, np.zeros(self.problem.shape))) is None:
            return None
        point, drift = found
        slope = np.linalg.norm((self.alpha * self.norm) ** 2 * drift, axis=0)
        if any(term.transposed for term in terms):  # The dual's answer does not depend on the drift.
            return point
        if self.tilt and (slope > rounding * np.linalg.norm(np.abs(self.tilt[0]) + np.abs(point[0]), axis=0)).any():
            raise UnboundedError(NO_MINIMUM)
        return point

    def minimiser(self) -> tuple[Words | None, int | str | None]:
        """A point, unless this factorisation cannot find one, and the rank, unless it is full."""
        probe = self.projected(np.random.default_rng(0).standard_normal((self.width, 1)), times=6)
        if np.linalg.norm(probe) < 1e-9:
            start, bits = np.zeros(self.problem.shape), 50 if self.problem.wants_minimum else 8
            point, error = self.refined(self.problem.terms, self.tilt, self.targets, start, bits)
            return point if error <= EPSILON else None, None
        if not self.is_null([probe], tolerance=2.0**-30):  # A rough test, which saves the precise one.
            return None, None
        nullity, counted = self.nullity()
        return self.least_norm(probe), self.width - nullity if counted else f"about {self.width - nullity}"

    def solution(self) -> Solution | None:
        point, rank = self.minimiser()
        if point is None:
            return None
        minimum = np.zeros(self.problem.shape[1])
        if self.problem.wants_minimum:
            minimum, floor = self.value(self.problem.terms, point), EXACT_FIT if rank is None else 4 * EPSILON
            minimum[minimum <= floor**2 * np.square(point[0]).sum(axis=0)] = 0
            minimum -= 2 * linear_term(self.tilt, point)
        point = [self.units * word for word in point]
        return Solution(point, minimum, whole_views(self.problem, point), rank=rank)


def solve_large_sparse(problem: Problem, units: Array, exponents: Array, gram_fits: bool) -> Solution:
    """Try the normal equations, which fill in less, and then the full system."""
    for squared in (True, False) if gram_fits else (False,):
        if (solution := LargeSparse(problem, units, exponents, squared).solution()) is not None:
            return solution
    raise ValueError(
        f"this sparse problem is too ill-conditioned to solve in float64 with {len(units)} unknowns; "
        "add damping, or bring its weights and units closer together"
    )
