"""A large sparse problem, with a factorisation that leaves some unknowns pinned where they are."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.weights import FullWeight
from numeric.routines.guards import as_matrix
from numeric.routines.large_sparse.saddle import saddle_inverse
from numeric.routines.primitives.arrays import Array, Integers, row_maxima, scaled_rows
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, power_above, shifted
from numeric.routines.primitives.precise_products import corrected, precise_product
from numeric.routines.refinement.refine import total_descent
from numeric.routines.refinement.stacked_problem import Problem
from numeric.routines.unrounded import words_of


class PinnedProblem:
    """Its saddle-point factorisation sees singular values down to α. Points are in scaled units."""

    def __init__(self, problem: Problem, units: Array, exponents: Array, squared: bool) -> None:
        self.problem, self.units, self.exponents, self.squared = problem, units, exponents, squared
        self.width, self.untargeted = len(units), [term.untargeted() for term in problem.terms]
        self.has_squares = any(isinstance(term.weight, FullWeight) for term in problem.terms)
        self.alpha = 2.0**-20 if squared or self.has_squares else 2.0**-44
        self.tilt = [units * word for word in problem.tilt]
        self.rows, self.targets = [sparse.csr_array((0, self.width))], [np.zeros((0, problem.shape[1]))]
        if (constraint := problem.constraint) is not None:
            scaling = as_matrix(shifted(units[:, 0], -exponents))
            rows = [sparse.csr_array(word) @ scaling for word in words_of(constraint.whole_matrix)]
            factors = 1 / power_above(row_maxima(rows[0]))
            self.rows = [scaled_rows(word, factors) for word in rows]
            targets = np.zeros(problem.shape[1]) if constraint.target is None else constraint.whole_target
            self.targets = [factors * word for word in words_of(targets)]
        # An unknown that nothing touches stays 0.
        self.empty = sum(term.sizes for term in problem.terms) + abs(self.rows[0]).sum(axis=0) == 0
        self.loose = ~self.empty[:, None]
        self.factor(problem.terms, self.alpha)

    def factor(self, terms: list[CostTerm], alpha: float) -> None:
        rows = self.rows[0] @ as_matrix(1.0 * self.loose[:, 0])
        self.inverse = saddle_inverse(terms, self.units * self.loose, rows, alpha, self.squared)

    def pin(self, unknowns: Integers) -> None:
        self.loose[unknowns] = False
        self.factor(self.problem.terms, self.alpha)

    def value(self, terms: list[CostTerm], x: Words) -> Array:
        return total_descent(terms, [], [self.units * word for word in x], MOST_BITS)[1]

    def gap(self, targets: Words, x: Words) -> Array:
        """By how much x misses the constraint."""
        if not self.rows[0].shape[0]:
            return x[0][:0]
        return add_up([*targets, *(-piece for word in self.rows for piece in precise_product(word, x))])[0]

    def correction(self, terms: list[CostTerm], tilt: Words, targets: Words, bits: float) -> Callable[[Words], Array]:
        """The step from a point towards the minimiser. It keeps the constraint's multipliers from call to call."""
        multipliers: Words = []
        precision = min(bits - 2 * np.log2(self.alpha), MOST_BITS)

        def step_from(x: Words) -> Array:
            pieces = total_descent(terms, [], [self.units * word for word in x], precision)[0]
            pieces = [*tilt, *(self.units * piece for piece in pieces)]
            if multipliers and multipliers[0].size:
                pieces += [-piece for word in self.rows for piece in precise_product(word.T, multipliers)]
            step = self.inverse(np.concatenate([add_up(pieces)[0] * self.loose, self.gap(targets, x)]))
            multipliers[:] = add_up([*multipliers, step[self.width :]])
            return step[: self.width] * self.loose

        return step_from

    def refined(
        self, terms: list[CostTerm], tilt: Words, targets: Words, start: Array, bits: float
    ) -> tuple[Words, float]:
        """The minimiser of these terms, to `bits` beyond float64, and its relative error."""
        return corrected(self.correction(terms, tilt, targets, bits), start, bits)

    def survivors(self, count: int) -> Array:
        """What six steps of refinement leave of random errors: the flat directions, and any that the factors get wrong.

        The steps are taken against the data, so an inaccurate factorisation cannot hide a direction.
        """
        errors = np.random.default_rng(count).standard_normal((self.width, count)) * self.loose
        correction = self.correction(self.untargeted, [], [], bits=0)
        for _ in range(6):
            errors = errors + correction([errors])
            if np.abs(errors).max() < 2.0**-36:
                return errors[:, :0]
        if not np.isfinite(errors).all():
            raise linalg.LinAlgError("the factorisation is unstable")
        directions, sizes, _ = linalg.svd(errors, full_matrices=False)
        return directions[:, sizes > max(1e-9, 1e-12 * sizes[0])]
