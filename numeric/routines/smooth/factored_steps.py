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
from numeric.routines.smooth.equalities import Equalities
from numeric.routines.smooth.flat import Flats, flat_directions
from numeric.routines.smooth.gradients import SummedGradient
from numeric.routines.smooth.objective import SmoothObjective

SETTLED = 2.0**-49  # The share of each coefficient that its last step, and its rounding error, may be.
COSTLY_HESSIAN = 2e7  # Multiplications. Above this, a Hessian is formed in float32, and kept for several steps.


class NewtonStep(NamedTuple):
    move: Array
    offset: Words  # With the gradient, it adds up to that of the Lagrangian: the constraints' and the ramps' part.
    energy: float  # moveᵀ·Hessian·move
    gross: float  # The same for the point itself, if nothing cancelled.
    noise: Any = 0.0  # How far rounding may have moved each coefficient.
    noise_energy: float = 0.0
    tolerance: float = 0.0  # The share of the move that may be wrong.
    longest: float = np.inf  # The most that the move may be multiplied by.

    @property
    def share(self) -> float:
        """Its length over that of the point."""
        return float(np.fmin(np.sqrt(np.divide(self.energy, self.gross)), 1.0)) if self.energy else 0.0


def within_units(factor: Factor, b: Array) -> Array:
    return factor.units * factor.solve(factor.units * b)


def diagonal_units(diagonal: Any) -> Array:
    """A column that brings a positive diagonal near 1."""
    return 1 / power_above(np.sqrt(diagonal))[:, None]


class FactoredSteps:
    """Raises StalledError where its steps cannot be trusted."""

    most_steps = 1000

    def __init__(self, objective: SmoothObjective, is_diagonal: bool) -> None:
        self.objective, self.is_diagonal = objective, is_diagonal
        self.equalities = Equalities(objective) if objective.constraint else None
        self.flats: Flats | None = None
        self.free: Any = slice(None)  # The unknowns that move. The others are pinned, one for each flat direction.
        self.scales = np.repeat(objective.scales, objective.shape[1], axis=0)
        is_costly = objective.resident and objective.height * objective.size**2 > COSTLY_HESSIAN
        self.ways = ["single"] * (is_costly and not self.equalities) + ["double", "root"]
        self.factor: Any = None
        self.diagonal: Any = None  # Of the Hessian, for the unknowns that move.
        self.products = 0  # With the Hessian, since M was formed.
        self.inverse_norm = 1.0
        if is_diagonal:
            self.pin_flat_directions()

    @property
    def is_iterative(self) -> bool:
        return not self.objective.is_separable if self.is_diagonal else self.ways[0] == "single"

    @property
    def is_predictable(self) -> bool:
        """Whether the last steps tell how little the next would be."""
        return not (self.is_diagonal or self.objective.is_walled) and self.ways[0] != "root"

    @property
    def fine_bits(self) -> float:
        """The extra precision that a gradient needs, if nothing cancels in the formulas."""
        least = 28 if self.is_diagonal and self.is_iterative else 14  # Of so many coefficients, some are tiny.
        return float(np.clip(np.log2(self.inverse_norm) - 4, least, 96))

    def inherit(self, other: "FactoredSteps") -> None:
        """Begin with the M of a sample of the rows."""
        if self.is_iterative and other.flats is None:
            self.factor, self.diagonal, self.inverse_norm = other.factor, other.diagonal, other.inverse_norm

    def discard_factor(self) -> None:
        self.factor = None

    def pin_flat_directions(self) -> None:
        self.flats = flat_directions(self.objective)
        if len(self.flats.pinned) == self.objective.size if self.flats else not self.is_diagonal:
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

        self.products -= 1  # Even a new M needs one.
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

    def final_tolerance(self, point: Words, pull: Array, times: Callable[[Array], Array], tolerance: float) -> float:
        """Near the end, just so much of the step is needed as shows in the smallest coefficient."""
        norms = self.objective.norms[:, None]
        move, sizes = np.abs(self.tangent(pull).reshape(point[0].shape) * norms).max(), np.abs(point[0] * norms)
        if move < 2.0**-20 * sizes.max():
            tolerance = float(np.clip(SETTLED * sizes.min(where=sizes > 0, initial=np.inf) / move / 2, 2.0**-26, 0.25))
        if not self.is_diagonal:
            return tolerance
        if self.inverse_norm == 1:
            self.probe_condition(times)
        return min(tolerance, 2.0**-4 / self.inverse_norm**0.5)

    def constrained(self, point: Words, pull: Array, bits: float, times: Any, tolerance: float) -> tuple[Array, Array]:
        """The move, and what is left of the pull once the multipliers have taken their part."""
        equalities: Any = self.equalities
        move, shift = equalities.solve(pull, equalities.shortfall(point, bits))
        if tolerance:
            rest = pull - equalities.rows.T @ shift - times(move)
            more = self.iterated(times, rest, tolerance)
            move, shift = move + more, shift + equalities.solve(rest - times(more))[1]
        equalities.multipliers = add_up([*equalities.multipliers, shift])
        return move, pull - equalities.rows.T @ shift

    def propose(self, point: Words, gradient: SummedGradient, bits: float, caution: float, loose: float) -> NewtonStep:
        """`loose` is the share of the step that may be wrong, far from the minimiser."""
        objective, equalities = self.objective, self.equalities
        if bits and self.is_diagonal and self.flats is None:
            raise StalledError  # These steps have led near a minimiser, but cannot tell which has the least norm.
        if is_fresh := self.factor is None or self.is_diagonal or not self.is_iterative or self.is_worn(bits, caution):
            self.refresh(point, caution)
        pull = -add_up(gradient.pieces + (equalities.offset(bits) if equalities else []))[0].reshape(-1, 1)
        times, tolerance = partial(objective.hessian_times, point, caution), 0.0
        if self.is_iterative and (bits or self.is_diagonal or not is_fresh):
            tolerance = self.final_tolerance(point, pull, times, loose) if bits else loose
        if equalities:
            move, pull = self.constrained(point, pull, bits, times, tolerance)
        else:
            move = self.iterated(times, pull, tolerance) if tolerance else self.inverse(pull)
        ends = ((point[0].reshape(-1, 1) + move) / self.scales)[self.free, 0]
        noise, noise_energy = self.effect_of(gradient.noise) if bits else (0.0, 0.0)
        return NewtonStep(
            move.reshape(objective.shape),
            equalities.offset(bits) if equalities else [],
            abs(float(np.vdot(pull, move))),
            float(self.diagonal * ends @ ends),
            noise,
            noise_energy,
            tolerance or self.factor.rate,
            # A step that bends leaves the equalities, and the next returns to them.
            1.0 if equalities and objective.is_walled else np.inf,
        )

    def effect_of(self, noise: Array) -> tuple[Array, float]:
        """How far these samples of the gradient's error move each coefficient, and the energy of that move."""
        samples = noise.reshape(self.objective.size, -1)
        errors = self.tangent(samples) * (self.inverse_norm**0.5 if self.is_diagonal else 1.0)
        return np.abs(errors).max(axis=1).reshape(noise.shape[:2]), float(np.abs(column_dots(samples, errors)).max())

    def is_worn(self, bits: float, caution: float) -> bool:
        """Whether an old M has cost as many further products as a new one would."""
        return bool(caution) or self.products >= max(self.objective.size / 100, 1) * (4 if bits else 1)
