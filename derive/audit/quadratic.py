"""An optimisation problem at given data, as exact matrices."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat

from derive.audit.case import Array
from derive.exact.evaluating.objective import Vector, read_affine, read_quadratic
from derive.exact.evaluating.optima import lasso
from numeric.reference import svd
from numeric.reference.rational import (
    NoSolution,
    exact,
    identity,
    least_norm,
    null_space,
    part,
    quadratic,
    rounded,
    stacked,
)

ABSURD = 1e120  # far beyond the answer to any case. Products of larger numbers could overflow.


class NotQuadratic(ValueError):
    """The function is not of the form that it was read as."""


@dataclass(frozen=True)
class ExactQuadratic:
    """Minimise ½zᵀHz − gᵀz + Σ αⱼ|zⱼ| + constant, subject to Cz = d."""

    H: fmpq_mat
    g: fmpq_mat
    alphas: list[fmpq]
    constant: fmpq
    C: fmpq_mat
    d: fmpq_mat

    @staticmethod
    def read(count: int, f: Callable[[Vector], fmpq], c: Callable[[Vector], Vector], kinked: bool) -> ExactQuadratic:
        """From values of the objective f and the constraints' residuals c. One more value tests the reading."""
        model = ExactQuadratic(*read_quadratic(f, count, kinked), *read_affine(c, count))
        elsewhere = [(-1) ** j * (j + 3) for j in range(count)]
        along_axes = (max(abs(model.H[j, j] / 2 + model.alphas[j]), abs(model.g[j, 0])) for j in range(count))
        slack = (abs(model.constant) + 2 * sum(along_axes)) / 2**120  # for irrational coefficients
        is_same = abs(f(elsewhere) - model.value(exact(elsewhere))) <= slack
        if not is_same or (any(model.alphas) and model.d.nrows()):
            raise NotQuadratic
        return model

    def value(self, z: fmpq_mat) -> fmpq:
        kinks = sum(alpha * abs(entry) for alpha, entry in zip(self.alphas, z.entries(), strict=True))
        return (z.transpose() * (self.H * z / 2 - self.g))[0, 0] + kinks + self.constant

    @cached_property
    def smooth(self) -> ExactQuadratic:
        """Without the 1-norm."""
        return replace(self, alphas=[])

    @cached_property
    def minimiser(self) -> fmpq_mat:
        """The one of least norm. Raises NoSolution."""
        if not any(self.alphas):
            return quadratic(self.H, self.g, self.C, self.d)
        if (found := lasso(self.H, self.g, self.alphas)) is None:
            raise NoSolution("the objective is not convex, or has no minimum")
        return found

    @cached_property
    def free(self) -> fmpq_mat:
        """Columns that span the directions in which a minimiser could lie, beside the one found."""
        if not any(self.alphas):
            return null_space(self.C)
        # With c = g − Hz, no minimiser uses a coordinate that has |cⱼ| < αⱼ.
        c, axes = (self.g - self.H * self.minimiser).entries(), range(self.H.nrows())
        return part(identity(len(axes)), axes, [j for j in axes if abs(c[j]) == self.alphas[j]])

    @cached_property
    def is_unique(self) -> bool:
        return (self.free.transpose() * self.H * self.free).rank() == self.free.ncols()

    @cached_property
    def curvature(self) -> float:
        return float(np.linalg.norm(rounded(self.H), 2))

    @cached_property
    def size(self) -> float:
        """Of the minimiser. If that is 0, the size that it would have if nothing cancelled."""
        largest, pull = (float(np.abs(rounded(vector)).max(initial=0)) for vector in (self.minimiser, self.g))
        return largest or pull / (self.curvature or 1) or 1.0

    @cached_property
    def condition(self) -> float:
        """√(‖H‖·‖H⁺‖) in the free directions: for least squares, the condition number of X."""
        N = self.free
        if not (reduced := N.transpose() * self.H * N).rank():
            return 1.0
        inverse = N * least_norm(reduced * reduced, reduced * N.transpose())
        return max(1.0, float(np.sqrt(self.curvature) * np.sqrt(np.linalg.norm(rounded(inverse), 2))))

    def sensitivity(self, scale: float) -> float:
        """κ + κ²·‖r‖/(‖X‖·‖w‖), the condition of a least-squares problem, for a minimiser of the size `scale`."""
        residual = np.sqrt(2 * abs(float(self.value(self.minimiser))) / (self.curvature or 1))
        return float(self.condition + self.condition**2 * residual / scale)

    def violation(self, z: Array, by_column: bool = False) -> float:
        """How far z is from meeting the optimality conditions, relative to the rounding in them.

        `by_column` holds each coordinate to its own scale, and counts only an exact 0 as 0.
        """
        if np.abs(z).max() > ABSURD:
            return np.inf
        g, alphas, lengths = rounded(self.g)[:, 0], np.array(self.alphas, dtype=float), self.lengths
        c = rounded(self.g - self.H * exact(z))[:, 0]
        at_zero = np.maximum(np.abs(c) - alphas, 0)
        misses = np.where(z == 0, at_zero, np.abs(c - alphas * np.sign(z)))
        if not by_column:
            misses = np.minimum(misses, at_zero + lengths**2 * np.abs(z))
            lengths, g = np.full_like(g, lengths.max()), np.full_like(g, np.abs(g).max())
        scales = lengths * (lengths @ np.abs(z) + np.sqrt(2 * abs(float(self.constant)))) + np.abs(g)
        if self.C.nrows():
            C, d = rounded(self.C), rounded(self.d)[:, 0]
            misses = np.abs(np.append(c - C.T @ svd.least_squares(C.T, c, self.C.rank()), C @ z - d))
            scales = np.append(scales, np.full_like(d, np.abs(C).max() * np.abs(z).sum() + np.abs(d).max()))
        return float((misses / np.where(scales, scales, 1)).max())

    def spread(self, z: Array) -> float:
        """1 + ‖X‖·‖z‖/‖y‖ for least squares: the factor by which rounding in the residual exceeds that in y."""
        return float(1 + self.lengths.max() * np.abs(z).sum() / (np.sqrt(2 * abs(float(self.constant))) or 1))

    def is_absurd(self, z: Array) -> bool:
        """Whether z is far from stationary, and much worse than 0. Neither rounding nor an early stop explains that."""
        best = self.value(self.minimiser)
        is_worse = self.value(exact(z)) - best > 10 * (abs(self.constant - best) + abs(self.constant))
        return not self.C.nrows() and is_worse and self.violation(z) > 0.05

    @cached_property
    def lengths(self) -> Array:
        """For least squares, those of the columns of X, but for a common factor."""
        return np.sqrt(np.abs(rounded(self.H).diagonal()))

    def by_svd(self) -> tuple[Array, float]:
        """The minimiser in floating point, given the zeros that a 1-norm causes; and that system's condition."""
        H, g, C, d, count = self.H / exact(self.curvature or 1)[0, 0], self.g, self.C, self.d, self.H.nrows()
        if any(self.alphas):
            z = self.minimiser.entries()
            g -= exact([alpha * ((value > 0) - (value < 0)) for alpha, value in zip(self.alphas, z, strict=True)])
            C = part(identity(count), [j for j in range(count) if not z[j]], range(count))
            d = fmpq_mat(C.nrows(), 1)
        rank = stacked(H, C).rank() + C.rank()
        return svd.quadratic(rounded(H), rounded(g)[:, 0] / (self.curvature or 1), rounded(C), rounded(d)[:, 0], rank)
