"""The gradient of a loss: in float64, or in extra precision together with samples of its rounding error."""

from typing import Any, NamedTuple

import numpy as np

from numeric.routines.primitives.arrays import EPSILON, Array, Matrix
from numeric.routines.primitives.multiword import MOST_BITS, Words, accumulate, add_up, largest_first
from numeric.routines.primitives.precise_products import add_product, sliced_product
from numeric.routines.smooth.curved_term import CurvedTerm
from numeric.routines.unrounded import Unrounded, rounded, words_of

LONG_GAIN = float(np.finfo(np.longdouble).eps) / EPSILON  # 1 where a long double is only a double.
NOISE_PROBES = 3


class SummedGradient(NamedTuple):
    pieces: Words  # Their sum is NaN or inf outside the domain.
    noise: Any = 0.0  # Samples of its rounding error along a third axis, if it was found in extra precision.


def merged_gradients(parts: list[SummedGradient]) -> SummedGradient:
    pieces = [piece for part in parts for piece in part.pieces]
    return SummedGradient(add_up(pieces) if len(pieces) > 3 else pieces, sum(part.noise for part in parts))


def long_double(value: Any) -> Any:
    first, *later = words_of(value)
    return sum(later, np.asarray(first, np.longdouble))


def precise_slopes(term: CurvedTerm, t: Words, data: list[Any], bits: float) -> tuple[Words, float]:
    """The slopes in words, and the share of float64's rounding error that is left in them.

    Long doubles, where they are longer, are many times quicker than three words and nearly always enough.
    """
    if bits < MOST_BITS and LONG_GAIN < 2.0**-10:
        found = term.slopes(long_double(Unrounded(t)), list(map(long_double, data)))
        if isinstance(found, np.ndarray) and found.dtype == np.longdouble:
            first = found.astype(float)
            return [first, (found - first).astype(float)], LONG_GAIN
    return term.unrounded_slopes(Unrounded(t), data), term.unrounded_gain


def slope_errors(curvature: Array, t: Array, rough: Array, slopes: Array, gain: float, t_error: Any) -> Array:
    """Samples of the error in the precise slopes, from that which float64 has made in the rough ones.

    One sample keeps its signs, since rows that are alike have errors that add up.
    """
    rounding = rough - slopes
    sizes = gain * (np.abs(rounding) + EPSILON / 2 * np.abs(slopes)) + curvature * t_error
    if gain == LONG_GAIN:  # A slope of 0 may have cancelled altogether.
        sizes += (slopes == 0) * curvature * np.abs(t)
    errors = sizes[:, :, None] * np.random.default_rng(0).uniform(-2, 2, (*t.shape, NOISE_PROBES))
    errors[:, :, 0] = np.sign(rounding) * sizes
    return errors


def rough_gradient(term: CurvedTerm, point: Words) -> SummedGradient:
    total, fitted = np.zeros_like(point[0]), np.empty((term.height, term.sides))
    for rows, part, data in term.plain_runs(joins=False):
        t = fitted[rows] = sum(term.offsets(rows), part @ point[0])
        total += part.T @ term.slopes(t, data) if term.is_inside(t, data) else np.nan
    term.seen = point, fitted
    return SummedGradient([total])


class SlicedProducts:
    """Fz and Fᵀs for one run of rows after another, which is cut once for both. Their errors are estimates."""

    def __init__(self, term: CurvedTerm, point: Words, bits: float) -> None:
        self.term, self.point, self.total = term, point, list[Array]()
        self.norms, self.blur = term.column_norms()[:, None], 0.0 if term.is_identity else EPSILON * 2.0**-bits
        self.t_error = 2 * self.blur * np.hypot.reduce(self.norms * point[0], axis=0) / term.height**0.5
        if bits < MOST_BITS:
            self.slicer = term.linear.slicer(term.sides, bits)
            self.cuts = self.slicer.for_matrix(point[: self.slicer.count])

    def fitted(self, part: Matrix, offsets: Words) -> tuple[Words, Array]:
        self.slices = self.slicer.slices(part)
        pieces = sliced_product(self.slices, self.cuts)
        return largest_first(add_product(offsets, pieces, self.slicer.count)), self.t_error

    def add(self, part: Matrix, slopes: Words) -> Array:
        cuts = self.slicer.for_transpose(slopes[: self.slicer.count])
        pieces = sliced_product([each.T for each in self.slices], cuts)
        self.total = add_product(self.total, pieces, self.slicer.count)
        return self.blur * self.norms * np.abs(slopes[0]).max(axis=0)


class UnroundedProducts(SlicedProducts):
    """The same in three words. What lies below their grids is still as precise as float64."""

    def fitted(self, part: Matrix, offsets: Words) -> tuple[Words, Array]:
        t = add_up([*self.term.image(part, self.point), *offsets])
        return t, np.minimum(self.t_error, EPSILON * (abs(rounded(part)) @ np.abs(self.point[0])))

    def add(self, part: Matrix, slopes: Words) -> Array:
        self.total, sizes = accumulate(self.total, self.term.image(part, slopes, transpose=True), 3), np.abs(slopes[0])
        return np.minimum(self.blur * self.norms * sizes.max(axis=0), EPSILON * (abs(rounded(part)).T @ sizes))


def loss_gradient(term: CurvedTerm, point: Words, bits: float) -> SummedGradient:
    """With about `bits` more precision than float64."""
    if not bits:
        return rough_gradient(term, point)
    is_sliced = bits < MOST_BITS and not (term.is_identity or term.linear.later_matrix)
    products = SlicedProducts(term, point, bits) if is_sliced else UnroundedProducts(term, point, MOST_BITS)
    random, noise = np.random.default_rng(0), np.zeros((*point[0].shape, NOISE_PROBES))
    fitted, weights = np.empty((2, term.height, term.sides))
    for rows, part, data in term.runs():
        (t, t_error), plain = products.fitted(part, term.offsets(rows)), list(map(rounded, data))
        t = term.reduced(t)
        if not (term.is_inside(t[0], plain) and np.isfinite(rough := term.slopes(t[0], plain)).all()):
            return SummedGradient([np.full_like(point[0], np.nan)])
        slopes, gain = precise_slopes(term, t, data, bits)
        sum_error = products.add(part, slopes) * (len(rough) / term.height) ** 0.5
        fitted[rows], weights[rows] = t[0], term.weights(t[0], plain, 0.0)
        errors = slope_errors(term.own_curvature(weights[rows], plain), t[0], rough, slopes[0], gain, t_error)
        for probe in range(NOISE_PROBES):  # Products with vectors are quicker than one with so thin a matrix.
            noise[:, :, probe] += rounded(part).T @ np.ascontiguousarray(errors[:, :, probe])
        noise += sum_error[:, :, None] * random.uniform(-1, 1, noise.shape)
    term.seen, term.bent = (point, fitted), (point, 0.0, weights)
    return SummedGradient(products.total, noise)


def keeps_curvature(term: CurvedTerm, point: Words, moved: Words, reach: float, bits: float) -> bool:
    """Whether the curvature holds up on the way to the moved point, which shifts no entry of t by more than `reach`.

    Only then is a Newton step a bound on the error. Out of a sharp bend, or far along an escape, it falls far short.
    """
    data = list(map(rounded, term.data))

    def curvature_at(place: Words) -> Array:
        if term.seen is None or term.seen[0] is not place:
            loss_gradient(term, place, bits)
        return term.own_curvature(term.weights_at(place, 0.0), data)

    least = 0.875 * curvature_at(point) - 2.0**-1020
    nearby = (term.all_weights(t, 0.0) for t in term.nudged(term.fitted(point), reach))
    if all((term.own_curvature(weights, data) >= least).all() for weights in nearby):
        return True
    return bool((curvature_at(moved) >= least).all())
