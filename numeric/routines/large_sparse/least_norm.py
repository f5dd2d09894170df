"""The least norm in a large sparse problem whose null space is too large to be listed."""

import itertools

import numpy as np

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.sparse_term import IdentityTerm
from numeric.routines.large_sparse.pinned import PinnedProblem
from numeric.routines.primitives.arrays import EPSILON, Array, column_dots, row_ranges
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated, shifted
from numeric.routines.refinement.refine import TINY
from numeric.routines.refinement.stacked_problem import NO_MINIMUM, UnboundedError

MOST_COUNTED = 30_000  # Counting the null space takes a solve for each unknown.


def is_plain_damping(term: CostTerm) -> bool:
    return isinstance(term, IdentityTerm) and term.target is None and term.is_uniform and bool(term.sizes.all())


class FlatProblem(PinnedProblem):
    def projected(self, x: Array) -> Array:
        """α²(G + α²I)⁻¹x keeps what lies along singular values below α."""
        return self.alpha**2 * self.inverse(np.pad(x, ((0, len(self.targets[0])), (0, 0))))[: self.width]

    def rank(self) -> int | str:
        """The trace of that projection counts the null space."""
        if self.width > MOST_COUNTED:
            signs = np.random.default_rng(0).choice([-1.0, 1.0], (self.width, 16))
            return f"about {self.width - round(column_dots(signs, self.projected(signs)).mean())}"
        nullity = 0.0
        for run in row_ranges(self.width, 32):
            kept = self.projected(np.eye(self.width, len(range(self.width)[run]), -run.start))
            nullity += np.trace(kept[run])
        return self.width - round(nullity)

    def limit(self, terms: list[CostTerm], tilt: Words, targets: Words, start: Array) -> tuple[Words, Array] | None:
        """The minimiser nearest to `start`, by ridge steps that are each centred on the last; and their drift.

        Where the objective is flat but sloped, if only by rounding, each step drifts alike. That is taken out.
        """
        x, last, best, found = [start], [np.zeros_like(start)], np.inf, None
        for count in itertools.count(1):
            centre = [(self.alpha * self.norm) ** 2 * word for word in x]
            moved, error = self.refined([*terms, self.damping], [*tilt, *centre], targets, x[0], bits=36)
            x, step = moved, add_up([*moved, *negated(x)])
            point = add_up([*x, *entrywise_product([-float(count)], step)])
            scale = (np.abs(point[0]) + np.abs(start) + np.abs(x[0]) / 256).max(axis=0) + TINY
            change = (np.abs(add_up([*step, *negated(last)])[0]).max(axis=0) / scale).max()
            if not (error <= EPSILON and change < best / 4):
                break
            found = (point, step[0]) if change <= EPSILON else None
            if change <= EPSILON**1.6:  # Then even small coefficients are accurate.
                break
            last, best = step, change if count > 1 else np.inf
        return found

    def is_null(self, x: Words, tolerance: float) -> bool:
        """Whether each term, however light, is blind to x. Plain damping may see it: that picks the least norm too."""
        for term in self.problem.terms:
            for tier in () if is_plain_damping(term) else term.untargeted().tiers():
                gross = np.square(x[0]).sum() * np.square(tier.sizes * self.units[:, 0]).max()
                if self.value([tier], x) > (tolerance if self.has_squares else tolerance**2) * gross:
                    return False
        return True

    def least_norm(self) -> tuple[Words, int | str | None] | None:
        """The point and the rank. None unless what lies below α is truly null, as a probe shows once it gets there."""
        terms, rounding, probe = self.problem.terms, self.problem.rounding, self.survivors(1)
        if not probe.size or not self.is_null([probe], tolerance=2.0**-30):  # A rough test saves the precise one.
            return None
        is_dual, is_damped = any(term.transposed for term in terms), any(map(is_plain_damping, terms))
        if any(term.is_finer_than_float for term in terms) or (is_damped and self.tilt and not is_dual):
            return None  # Singular values below α, taken for 0 here, would change the answer.
        if any(term.transposed and len(term.tiers()) > 1 for term in terms):
            return None  # They would change the dual's answer too, with columns of unlike size.
        norm = shifted(self.units, (self.exponents.min() - self.exponents)[:, None])
        fitted = sum(term.sizes for term in terms if not is_plain_damping(term)) + abs(self.rows[0]).sum(axis=0) > 0
        norm *= fitted[:, None]
        self.norm = norm / norm.max()  # Weights that give the norm in the caller's units.
        if self.norm[np.abs(probe) > 2.0**-20].min() < 2.0**-12:
            return None  # Steps towards the least norm would be too short to notice.
        rank = None if is_damped and not is_dual else self.rank()
        self.damping = IdentityTerm(self.width, None, 1.0, factors=self.alpha * self.norm / self.units)
        above_floor = np.sqrt(np.maximum(self.norm**2 - 1 / 256, 0)) * self.alpha / self.units
        self.factor([*terms, IdentityTerm(self.width, None, 1.0, factors=above_floor)], self.alpha / 16)
        null = self.limit(self.untargeted, [], [], probe)
        if null is None or not self.is_null(null[0], rounding):
            return None
        if (found := self.limit(terms, self.tilt, self.targets, np.zeros(self.problem.shape))) is None:
            return None
        point, drift = found
        slope = np.linalg.norm((self.alpha * self.norm) ** 2 * drift, axis=0)
        if is_dual:  # The dual's answer does not depend on the drift.
            return point, rank
        if self.tilt and (slope > rounding * np.linalg.norm(np.abs(self.tilt[0]) + np.abs(point[0]), axis=0)).any():
            raise UnboundedError(NO_MINIMUM)
        return point, rank
