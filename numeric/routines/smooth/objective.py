"""The whole smooth objective, for all the unknowns one above another."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.blocks import Block, as_columns, block_term, constraint_term
from numeric.routines.checks import require_finite
from numeric.routines.convex_terms import LogSumExp, Loss, Ramp
from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.cost_terms.side_by_side import SideBySide
from numeric.routines.cost_terms.sparse_term import IdentityTerm
from numeric.routines.factorisations.qr import qr_triangle
from numeric.routines.joint import joined_arguments, joined_block
from numeric.routines.primitives.arrays import EPSILON, Array, dense, row_maxima
from numeric.routines.primitives.multiword import Words, entrywise_product, power_above, word_count
from numeric.routines.smooth.curved_term import CurvedTerm
from numeric.routines.smooth.entrywise_loss import EntrywiseLoss
from numeric.routines.smooth.gradients import NOISE_PROBES, SummedGradient, loss_gradient, merged_gradients
from numeric.routines.smooth.log_sum_exp import SoftMaximum
from numeric.routines.unrounded import words_of, wordwise

MakeLoss = Callable[[Any, Sequence[int], int | None], Any]  # The way in for data that are held elsewhere.


def linear_part(record: Loss | LogSumExp | Ramp, sizes: Sequence[int], columns: int | None) -> CostTerm:
    """F and b."""
    block = joined_block(Block(record.matrix, name=record.name), sizes)
    if isinstance(block.matrix, SideBySide) and len(block.matrix.parts) == 1:
        block = block._replace(matrix=block.matrix.parts[0])
    if record.target is not None:
        shape = block.matrix.shape[:1] if columns is None else (block.matrix.shape[0], columns)
        target = record.target if np.shape(record.target) == shape else np.broadcast_to(record.target, shape)
        block = block._replace(target=target)
    return block_term(block, (sum(sizes), columns or 1))


def curved_term(record: Loss | LogSumExp, sizes: Sequence[int], columns: int | None) -> CurvedTerm:
    linear = linear_part(record, sizes, columns)
    if not isinstance(record, Loss):
        return SoftMaximum(record, linear, columns)
    term = EntrywiseLoss(record, linear, columns)
    if linear.target is None or term.is_walled:
        return term
    varies = np.concatenate([row_maxima(part) != 0 for _, part, _ in term.plain_runs()])
    if varies.all():
        return term
    # A row of zeros adds only a constant, but a slope that overflows at its target would spoil every sum.
    target = wordwise(lambda word: np.where(varies, word, 0.0), linear.whole_target)
    record = record._replace(target=target if columns else target.ravel())
    return EntrywiseLoss(record, linear_part(record, sizes, columns), columns)


def squares_times(term: CostTerm, x: Array) -> Any:
    """The Gram matrix of a term of squares times x."""
    if term.has_mild_weights:
        return term.curvature(x)
    return -sum(term.untargeted().descent([x], 0)[0])


def merged_derivatives(parts: list[tuple[SummedGradient, Any]]) -> tuple[SummedGradient, Any]:
    return merged_gradients([gradient for gradient, _ in parts]), sum(hessian for _, hessian in parts)


class SmoothObjective:
    """Σ squares + Σ damping·z² − 2 tiltᵀz + Σ losses, on the points that meet the constraint."""

    def __init__(self, stated: dict[str, Any], losses: Sequence[Any], make_loss: MakeLoss) -> None:
        """`stated` holds the other arguments of `newton_minimum`."""
        self.stated, self.records, sizes, columns = stated, losses, stated["sizes"], stated["columns"]
        self.shape = shape = (sum(sizes), columns or 1)
        self.size = shape[0] * shape[1]
        arguments = (stated[key] for key in ("blocks", "sizes", "damping", "tilt", "constraints"))
        self.blocks, damping, tilt, self.constraints = joined_arguments(*arguments)
        self.damping = [np.full(shape[0], word, float)[:, None] for word in words_of(damping)]
        if not (np.isfinite(self.damping[0]).all() and self.damping[0].min() >= 0):
            raise ValueError("the factor on the squared norm must be finite and not negative")
        self.tilt: Words = [] if tilt is None else words_of(as_columns(tilt, shape[1]))
        self.squares = [block_term(block, shape) for block in self.blocks]
        self.constraint = constraint_term(self.constraints, shape) if self.constraints else None
        self.losses = [make_loss(record, sizes, columns) for record in losses]
        self.resident = all(term.resident for term in self.losses)
        self.is_walled = any(term.is_walled for term in self.losses)
        self.share = 1  # How many rows each row of the losses stands for.
        self.foreseen: tuple[Words, Array] | None = None  # A point, and the Hessian of the losses there.
        self.norms = self.column_norms()
        # Columns in wild units are scaled before they are squared.
        is_wild = self.norms.min() < 2.0**-30 or self.norms.max() > 2.0**30
        self.units = 1 / power_above(self.norms) if is_wild else None

    def column_norms(self) -> Array:
        for term in self.squares:
            if not np.isfinite(term.norms).all():
                require_finite(term.name, term.matrix[:])
        merge = partial(np.hypot.reduce, axis=0)
        norms = [term.gather(lambda part: part.column_norms(), merge) for term in self.losses]
        largest = np.max([*norms, *(term.sizes for term in self.squares), np.sqrt(self.damping[0][:, 0])], axis=0)
        return np.where(largest > 0, largest, 1.0)

    def thinned(self, step: int) -> "SmoothObjective":
        """An estimate of it from one row in every `step`."""
        sample = copy.copy(self)
        sample.losses, sample.share = [term.thinned(step) for term in self.losses], self.share * step
        return sample

    def with_ramps(self, ramps: Sequence[Ramp]) -> "SmoothObjective":
        changed = copy.copy(self)
        changed.stated = self.stated | {"ramps": ramps}
        return changed

    @property
    def height(self) -> int:
        return sum(term.height for term in (*self.losses, *self.squares))

    @cached_property
    def is_separable(self) -> bool:
        """Whether the Hessian is diagonal."""
        losses = all(isinstance(term, EntrywiseLoss) and term.coordinates is not None for term in self.losses)
        return losses and all(isinstance(term, IdentityTerm) for term in self.squares)

    def rests_at_zero(self, point: Words) -> bool:
        """Whether the point and every t are 0. A loss such as t⁴ has no curvature there, though nothing underflows."""
        return self.resident and not (point[0].any() or any(term.fitted(point).any() for term in self.losses))

    def summed(self, question: Callable[[CurvedTerm], Any]) -> Any:
        total = sum(term.gather(question, sum) for term in self.losses)
        return total if self.share == 1 else self.share * total

    def gradient_of_losses(self, point: Words, bits: float) -> SummedGradient:
        if self.resident:
            return merged_gradients([loss_gradient(term, point, bits) for term in self.losses])
        units = self.units  # Where the data are held elsewhere, the same pass forms the Hessian.

        def both(part: CurvedTerm) -> tuple[SummedGradient, Array]:
            return loss_gradient(part, point, bits), part.hessian(point, 0.0, units, np.float64)

        gradient, hessian = merged_derivatives([term.gather(both, merged_derivatives) for term in self.losses])
        self.foreseen = point, hessian
        return gradient

    def gradient(self, point: Words, bits: float) -> SummedGradient:
        pieces, noise = self.gradient_of_losses(point, bits)
        if self.share > 1:
            pieces = [self.share * piece for piece in pieces]
        count = word_count(bits) if bits else 1
        halves = [-word for word in self.tilt[:count]]
        halves += entrywise_product(self.damping, point, count) if self.damping[0].any() else []
        for term in self.squares:
            halves += [-word for word in term.descent(point[:count], bits)[0]]
            if bits:
                gross = term.sizes[:, None] * (term.sizes @ np.abs(point[0]))
                gross = np.abs(point[0]) * term.sizes[:, None] ** 2 if isinstance(term, IdentityTerm) else gross
                samples = np.random.default_rng(1).uniform(-1, 1, (*self.shape, NOISE_PROBES))
                noise = noise + EPSILON * 2.0**-bits * gross[:, :, None] * samples
        return SummedGradient(pieces + [2 * half for half in halves], noise)

    def hessian_times(self, point: Words, caution: float, moves: Array) -> Array:
        """For each column of `moves`, which holds the entries of a move row by row."""
        rows = moves.reshape(self.shape[0], -1)
        total = self.summed(lambda term: term.hessian_times(point, caution, moves.reshape(*self.shape, -1)))
        halves = sum((squares_times(term, rows) for term in self.squares), self.damping[0] * rows)
        return (2 * halves + np.reshape(total, rows.shape if self.losses else ())).reshape(moves.shape)

    @cached_property
    def scales(self) -> Any:
        """The units in which the next three are given, as a column."""
        return np.ones((self.shape[0], 1)) if self.units is None else self.units[:, None]

    def hessian_diagonal(self, point: Words, caution: float) -> Array:
        units, roots = self.units, [np.sqrt(self.damping[0]), *(term.sizes[:, None] for term in self.squares)]
        total = self.summed(lambda term: term.hessian_diagonal(point, caution, units))
        return np.broadcast_to(total + sum(2 * (root * self.scales) ** 2 for root in roots), self.shape).ravel()

    def for_all_sides(self, square: Array) -> Any:
        return square if self.shape[1] == 1 else np.kron(square, np.eye(self.shape[1]))

    @cached_property
    def fixed_hessian(self) -> Any:
        grams = (term.untargeted().moments().gram for term in self.squares)
        total = sum(
            (np.diag(gram) if gram.ndim == 1 else dense(gram) for gram in grams), np.diag(self.damping[0][:, 0])
        )
        return self.for_all_sides(2 * self.scales * total * self.scales.T)

    def hessian(self, point: Words, caution: float, kind: type) -> Any:
        units = self.units
        if self.foreseen and self.foreseen[0] is point and not caution:
            return self.foreseen[1] + self.fixed_hessian
        return self.summed(lambda term: term.hessian(point, caution, units, kind)) + self.fixed_hessian

    def hessian_roots(self, point: Words, caution: float) -> list[Array]:
        """Matrices whose Gram matrices add up to the Hessian."""
        units, merge = self.units, partial(qr_triangle, width=self.size)
        roots = [term.gather(lambda part: part.hessian_root(point, caution, units), merge) for term in self.losses]
        fixed = [np.diag(np.sqrt(self.damping[0][:, 0])), *(term.root for term in self.squares)]
        return [self.share**0.5 * root for root in roots] + [
            self.for_all_sides(2**0.5 * root * self.scales.T) for root in fixed
        ]

    @cached_property
    def identity(self) -> Any:
        return sparse.eye_array(self.shape[1], format="csr")
