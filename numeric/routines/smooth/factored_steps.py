"""Newton's steps from a matrix M near the Hessian: its Cholesky or QR factor, or its diagonal.

Where M is rough or old, conjugate gradients mend the step. The constraints enter through their Schur complement, which
leaves a tiny unknown its own digits.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.factorisations.cholesky import dense_cholesky, triangular_factor
from numeric.routines.factorisations.conjugate_gradients import Preconditioner, StalledError, conjugate_gradients
from numeric.routines.factorisations.factor import Factor
from numeric.routines.factorisations.qr import qr_triangle
from numeric.routines.primitives.arrays import EPSILON, Array, column_dots
from numeric.routines.primitives.multiword import Words, add_up, power_above
from numeric.routines.smooth.curved_term import SummedGradient
from numeric.routines.smooth.equalities import Equalities
from numeric.routines.smooth.flat import Flats, flat_directions
from numeric.routines.smooth.objective import SmoothObjective

COSTLY_HESSIAN = 2e7  # Multiplications. Above this, a Hessian is formed in float32, and kept for several steps.


class NewtonStep(NamedTuple):
    move: Array
    offset: Words  # With the gradient, it adds up to that of the Lagrangian: the constraints' and the ramps' part.
    energy: float  # moveᵀ·Hessian·move
    gross: float  # The same for the point itself, if nothing cancelled.
    noise: Any = 0.0  # How far rounding may have moved each coefficient.
    noise_energy: float = 0.0

    @property
    def share(self) -> float:
        """Its length over that of the point."""
        return float(np.fmin(np.sqrt(np.divide(self.energy, self.gross)), 1.0)) if self.energy else 0.0


def within_units(factor: Factor, b: Array) -> Array:
    return factor.units * factor.solve(factor.units * b)


def diagonal_units(diagonal: Array) -> Array:
    """A column that brings a positive diagonal near 1."""
    return 1 / power_above(np.sqrt(diagonal))[:, None]


class FactoredSteps:
    """Raises StalledError where its steps cannot be trusted."""

    may_extend = True

    def __init__(self, objective: SmoothObjective, is_diagonal: bool) -> None:
        self.objective, self.is_diagonal = objective, is_diagonal
        self.equalities = Equalities(objective) if objective.constraint else None
        self.flats: Flats | None = None
        self.free: Any = slice(None)  # The unknowns that move. The others are pinned, one for each flat direction.
        self.scales = np.repeat(objective.scales, objective.shape[1], axis=0)
        is_costly = objective.resident and objective.height * objective.size**2 > COSTLY_HESSIAN
        self.ways = ["single"] * (is_costly and not self.equalities) + ["double", "root"]
        self.factor: Any = None
        self.products = 0  # With the Hessian, since M was formed.
        self.inverse_norm = 1.0
        if is_diagonal:
            self.pin_flat_directions()

    @property
    def is_iterative(self) -> bool:
        return not self.objective.is_separable if self.is_diagonal else self.ways[0] == "single"

    @property
    def fine_bits(self) -> float:
        """The extra precision that a gradient needs, if nothing cancels in the formulas."""
        return float(np.clip(np.log2(self.inverse_norm) - 4, 14, 96))

    def inherit(self, other: "FactoredSteps") -> None:
        """Begin with the M of a sample of the rows."""
        if self.is_iterative and other.flats is None:
            self.factor, self.diagonal, self.inverse_norm = other.factor, other.diagonal, other.inverse_norm

    def pin_flat_directions(self) -> None:
        self.flats = flat_directions(self.objective)
        if self.flats is None and not self.is_diagonal:
            raise StalledError
        if self.flats and self.flats.pinned.size:
            self.free = np.setdiff1d(np.arange(self.objective.size), self.flats.pinned)

    def refresh(self, point: Words, caution: float) -> None:
        """Form M in the cheapest way that is accurate enough."""
        self.factor, self.products, ways = None, 0, self.ways
        while (factor := self.factored(ways[0], point, caution)) is None:
            if self.flats is None and ways[0] != "single" and not self.is_diagonal:
                self.pin_flat_directions()
                ways = self.ways if self.flats and self.flats.pinned.size else ways
            elif self.is_diagonal or not (ways := ways[1:]):
                raise StalledError
        self.ways, self.factor = ways, factor
        self.inverse_norm = max(factor.inverse_norm, self.inverse_norm if self.is_diagonal else 1.0)
        if self.equalities:
            self.equalities.border(self.inverse, self.inverse_diagonal() if self.is_diagonal else None)

    def factored(self, way: str, point: Words, caution: float) -> Factor | None:
        objective, free, rounding = self.objective, self.free, 4 * EPSILON * self.objective.size**0.5
        if self.is_diagonal:
            self.diagonal = objective.hessian_diagonal(point, caution)[free]
            if self.flats is None:
                self.diagonal = np.where(self.diagonal == 0, 1.0, self.diagonal)
            units = diagonal_units(self.diagonal)
            scaled = self.diagonal[:, None] * units * units
            return Factor(lambda b: b / scaled, units, 1.0, 0.0) if (np.isfinite(scaled) & (scaled > 0)).all() else None
        if way == "root":
            roots = [root[:, free] for root in objective.hessian_roots(point, caution)]
            self.diagonal = sum(np.square(root).sum(axis=0) for root in roots)
            if self.equalities:
                roots.append(self.equalities.stiffeners(self.diagonal, self.scales, free))
            units = diagonal_units(sum(np.square(root).sum(axis=0) for root in roots))
            upper = qr_triangle([root * units.T for root in roots], len(units))
            factor = triangular_factor(upper, units, rounding, squared=False) if np.isfinite(upper).all() else None
            return factor if factor and factor.rate < 0.5 else None
        gram = objective.hessian(point, caution, np.float32 if way == "single" else np.float64)[free][:, free]
        self.diagonal = gram.diagonal()
        if not (np.isfinite(self.diagonal).all() and self.diagonal.min() > (2.0**-80 if way == "single" else 0)):
            return None
        factor = dense_cholesky(gram, diagonal_units(self.diagonal), 2.0**-23 if way == "single" else 16 * rounding)
        return factor if factor and factor.rate < 2.0**-5 else None

    def inverse(self, b: Array) -> Array:
        """M⁻¹b, in the caller's units."""
        x = np.zeros_like(b)
        x[self.free] = within_units(self.factor, (self.scales * b)[self.free])
        return self.scales * x

    def inverse_diagonal(self) -> Array:
        return self.inverse(np.ones_like(self.scales))

    def tangent(self, b: Array) -> Array:
        """The same, for moves that keep the constraints."""
        return self.equalities.solve(b)[0] if self.equalities else self.inverse(b)

    def iterated(self, times: Callable[[Array], Array], b: Array, tolerance: Any) -> Array:
        def counted(x: Array) -> Array:
            self.products += 1
            return times(x)

        # The iteration ends by adding M⁻¹r, which only helps if M is near the Hessian. A far larger M adds nothing.
        size = 2.0**20 if self.is_diagonal else 1.0
        lengths = power_above(np.sqrt(np.abs(column_dots(b, self.tangent(b)))))
        near = Preconditioner(lambda residual: self.tangent(residual) / size, size**0.5)
        return lengths * conjugate_gradients(counted, near, b / lengths, tolerance)

    def probe_condition(self, times: Callable[[Array], Array]) -> None:
        """A diagonal says nothing of the flattest direction, which a small residual may hide."""
        roots = np.ones_like(self.scales)
        roots[self.free, 0] = np.sqrt(self.diagonal)
        white = np.random.default_rng(0).standard_normal(roots.shape)
        image = self.iterated(times, white * roots / self.scales, 2.0**-8 / len(roots) ** 0.5)
        self.inverse_norm = max(float(np.linalg.norm(image * roots / self.scales)), 2.0)
        if not self.inverse_norm < 2.0**36:
            raise StalledError

    def propose(
        self, point: Words, gradient: SummedGradient, bits: float, caution: float, tolerance: float
    ) -> NewtonStep:
        """`tolerance` is the share of the step that may be wrong."""
        objective, equalities = self.objective, self.equalities
        if bits and self.is_diagonal and self.flats is None:
            raise StalledError  # These steps have led near a minimiser, but cannot tell which has the least norm.
        times = partial(objective.hessian_times, point, caution)
        is_fresh = self.factor is None or self.is_diagonal or not self.is_iterative or self.is_worn(bits, caution)
        if is_fresh:
            self.refresh(point, caution)
        if self.is_diagonal and self.is_iterative and bits:
            if self.inverse_norm == 1:
                self.probe_condition(times)
            tolerance = min(tolerance, 2.0**-4 / self.inverse_norm**0.5)
        iterates = self.is_iterative and (self.is_diagonal or bool(bits) or not is_fresh)
        pull = -add_up(gradient.pieces + (equalities.offset(bits) if equalities else []))[0].reshape(-1, 1)
        if not equalities:
            move = self.iterated(times, pull, tolerance) if iterates else self.inverse(pull)
        else:
            move, shift = equalities.solve(pull, equalities.shortfall(point, bits))
            if iterates:
                rest = pull - equalities.rows.T @ shift - times(move)
                more = self.iterated(times, rest, tolerance)
                move, shift = move + more, shift + equalities.solve(rest - times(more))[1]
            pull = pull - equalities.rows.T @ shift
            equalities.multipliers = add_up([*equalities.multipliers, shift])
        ends = ((point[0].reshape(-1, 1) + move) / self.scales)[self.free, 0]
        offset, gross = equalities.offset(bits) if equalities else [], float(self.diagonal * ends @ ends)
        step = NewtonStep(move.reshape(objective.shape), offset, abs(float(pull[:, 0] @ move[:, 0])), gross)
        if not bits:
            return step
        samples = gradient.noise.reshape(objective.size, -1)
        is_loose = self.is_diagonal and self.is_iterative
        errors = (
            self.iterated(times, samples, max(tolerance, 2.0**-4 / self.inverse_norm**0.5))
            if is_loose
            else self.tangent(samples)
        )
        noise = np.abs(errors).max(axis=1).reshape(objective.shape)
        return step._replace(noise=noise, noise_energy=float(np.abs(column_dots(samples, errors)).max()))

    def is_worn(self, bits: float, caution: float) -> bool:
        """Whether an old M has cost as many products as a new one would."""
        return bool(caution) or self.products >= max(self.objective.size / 70, 1) * (4 if bits else 1)
