"""Newton's steps as weighted least squares, for the routines that take ramps or cope with any rank and condition."""

import warnings
from typing import Any

import numpy as np

from numeric.routines.blocks import Block, as_columns
from numeric.routines.checks import NumericalWarning
from numeric.routines.convex_terms import Ramp
from numeric.routines.factorisations.conjugate_gradients import StalledError
from numeric.routines.joint import column_group, joint_least_squares
from numeric.routines.piecewise import piecewise_minimum
from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import MOST_BITS, Words, add_up, negated
from numeric.routines.primitives.precise_products import words_product
from numeric.routines.refinement.stacked_problem import UnboundedError
from numeric.routines.smooth.entrywise_loss import EntrywiseLoss, per_entry
from numeric.routines.smooth.factored_steps import NewtonStep
from numeric.routines.smooth.faint import faint_give
from numeric.routines.smooth.gradients import SummedGradient, precise_slopes, slope_errors
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.spanning import for_each_side
from numeric.routines.smooth.walls import NEAREST_EDGE, ON_THE_EDGE, soft_edges
from numeric.routines.unrounded import Unrounded, from_words, rounded, words_of, wordwise


class ModelSteps:
    """Each step minimises the objective with the losses replaced by their quadratic models.

    A matrix unknown is read row by row, as a vector.
    """

    is_iterative = is_predictable = False
    fine_bits, most_steps = 60.0, 200
    flats = None

    def __init__(self, objective: SmoothObjective) -> None:
        self.objective, stated = objective, objective.stated
        self.columns, self.identity, self.given_sizes = stated["columns"], objective.identity, stated["sizes"]
        self.sizes = [size * objective.shape[1] for size in self.given_sizes]
        self.blocks, self.constraints = ([*map(self.flat_block, stated[key])] for key in ("blocks", "constraints"))
        self.edges = soft_edges(objective)
        self.ramps = list(map(self.flat_ramp, [*stated["ramps"], *(edge.ramp for edge in self.edges)]))
        self.matrices = [self.flat_matrix(record.matrix) for record in objective.records]
        self.is_bent = np.zeros((objective.shape[0], 1), bool)  # The unknowns that have edges of their own.
        for term in objective.losses:
            if term.is_walled and term.coordinates is not None:
                self.is_bent[term.coordinates[0]] = True
        self.warnings: list[str] = []  # Of the last step.
        self.minimiser: Words = []  # Of the last model, with its exact zeros.

    def flat_matrix(self, entries: tuple[Any, ...]) -> tuple[Any, ...]:
        groups = (column_group(entry, size) for entry, size in zip(entries, self.given_sizes, strict=True))
        if self.objective.shape[1] == 1:
            return entries
        return tuple(None if group is None else for_each_side(group, self.identity) for group in groups)

    def flat_block(self, block: Block) -> Block:
        def repeated(middle: Any) -> Any:
            if middle is None or middle.ndim == 2:
                return middle if middle is None else for_each_side(middle, self.identity)
            return wordwise(lambda word: np.repeat(word, self.identity.shape[0]), middle)

        target = None if block.target is None else as_columns(block.target, self.identity.shape[0]).ravel()
        middles = {key: repeated(getattr(block, key)) for key in ("weight", "covariance")}
        return block._replace(matrix=self.flat_matrix(block.matrix), target=target, **middles)

    def flat_ramp(self, ramp: Ramp) -> Ramp:
        groups = (column_group(entry, size) for entry, size in zip(ramp.matrix, self.given_sizes, strict=True))
        height, fields = next(group.shape[0] for group in groups if group is not None), dict[str, Any]()
        for key in ("target", "lower", "upper", "softness", "factors"):
            if np.ndim(value := getattr(ramp, key)):
                fields[key] = per_entry(value, height, self.columns).ravel()
        return ramp._replace(matrix=self.flat_matrix(ramp.matrix), **fields)

    def parted(self, array: Any) -> list[Any]:
        """By unknown, along the last axis."""
        ends = np.cumsum(self.sizes)
        runs = [slice(end - size, end) for size, end in zip(self.sizes, ends, strict=True)]
        return [array[run] if array.ndim == 1 else array[:, run] for run in runs]

    def models(self, point: Words, bits: float, caution: float, shakes: bool, give: Array) -> tuple[list[Block], Words]:
        """The blocks and the tilt. If it `shakes`, the slopes are moved by as much as rounding may have moved them.

        `give` multiplies the curvature that each unknown has from an edge of its own.
        """
        blocks, tilt = list(self.blocks), list(self.objective.tilt)
        for term, matrix in zip(self.objective.losses, self.matrices, strict=True):
            whole, data = term.linear.whole_matrix[:], list(map(rounded, term.data))
            image = term.image(whole, point)
            t = term.reduced(add_up([*image, *term.offsets(slice(None))]))
            (slopes, gain), weights = precise_slopes(term, t, term.data, bits), term.weights(t[0], data, caution)
            if term.is_walled and term.coordinates is not None:
                weights = weights * give[term.coordinates[0]]
            if shakes:
                errors = slope_errors(weights, t[0], term.slopes(t[0], data), slopes[0], gain, 0.0)[:, :, -1]
                slopes = add_up([*slopes, 4 * errors * (weights > 0)])
            if isinstance(term, EntrywiseLoss):
                # The slope goes into the target, unless that would dwarf t.
                is_curved = np.abs(slopes[0]) < 2.0**30 * weights * (1 + np.abs(t[0]))
                ratios = Unrounded([word * is_curved for word in slopes]) / np.where(is_curved, weights, 1.0)
                target = from_words(add_up([*image, *negated(words_of(ratios))])).ravel()
                blocks.append(Block(matrix, target, 0.5, weights.ravel(), name=term.name))
                slopes = [word * ~is_curved for word in slopes]
            else:
                root = term.root_rows(rounded(whole), weights, data)
                target = from_words(words_product([root], [word.reshape(-1, 1) for word in point])).ravel()
                blocks.append(Block(tuple(self.parted(root)), target, 0.5, name=term.name))
            if slopes[0].any():
                tilt += [-word / 2 for word in term.image(whole, slopes, transpose=True)]
        return blocks, tilt

    def about(self, record: Any, origin: list[Any]) -> Any:
        """The block or the ramp, as a function of the move from the origin."""
        groups = (column_group(entry, size) for entry, size in zip(record.matrix, self.sizes, strict=True))
        image = sum(group @ part for group, part in zip(groups, origin, strict=True) if group is not None)
        image = image * record.factors if isinstance(record, Ramp) else image
        return record._replace(target=-image if record.target is None else record.target - image)

    def cancels(self, point: Words) -> bool:
        """Whether rounding the point would move t by enough for the error of the model to show."""
        terms = self.objective.losses
        grosses = (sum((abs(part) @ np.abs(point[0])).sum() for _, part, _ in term.plain_runs()) for term in terms)
        return any(gross > 2.0**16 * np.abs(t.fitted(point)).sum() for gross, t in zip(grosses, terms, strict=True))

    def least(self, blocks: list[Block], tilt: Words, origin: Words) -> tuple[Array, list[str]]:
        """The move from the origin to the minimiser of the blocks, the tilt and all that is no loss; and warnings."""
        constraints, ramps, damping = self.constraints, self.ramps, self.objective.stated["damping"]
        if origin:
            parts = self.parted(Unrounded(origin).ravel())
            blocks, constraints, ramps = ([self.about(r, parts) for r in rs] for rs in (blocks, constraints, ramps))
            if self.objective.damping[0].any():
                tilt = tilt + negated(words_of(Unrounded(self.objective.damping) * Unrounded(origin)))
        tilts = self.parted(from_words(add_up(tilt)).ravel()) if tilt else None
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", NumericalWarning)
            if ramps:
                found = piecewise_minimum(blocks, self.sizes, ramps, damping, tilts, constraints)
            else:
                found = joint_least_squares(blocks, self.sizes, damping, tilts, constraints)
        notes = [str(each.message) for each in caught if each.category is NumericalWarning]
        return np.concatenate(found).reshape(self.objective.shape), notes

    def level_warnings(self) -> list[str]:
        """Of a model that is flat only where the objective is, and not where its curvature has underflown.

        If this one falls without bound, so does the objective.
        """
        blocks, tilt = list(self.blocks), list(self.objective.tilt)
        for term, matrix in zip(self.objective.losses, self.matrices, strict=True):
            whole, data, shape = term.linear.whole_matrix[:], list(map(rounded, term.data)), (term.height, term.sides)
            if isinstance(term, EntrywiseLoss):
                is_straight, slopes = term.straight_slopes(data, shape)
                blocks.append(Block(matrix, weight=1.0 - is_straight.ravel(), name=term.name))
            else:
                slopes, weights = term.slopes(np.zeros(shape), data), term.weights(np.zeros(shape), data, 0.0)
                blocks.append(Block(tuple(self.parted(term.root_rows(rounded(whole), weights, data))), name=term.name))
            tilt += [-word / 2 for word in term.image(whole, [slopes], transpose=True)]
        return self.least(blocks, tilt, [])[1]

    def is_truly_flat(self, point: Words) -> bool:
        """Whether the last model's many minimisers are those of the objective too."""
        if not self.ramps:
            return self.level_warnings() == self.warnings
        for term in self.objective.losses:
            weights, data = term.weights_at(point, 0.0), list(map(rounded, term.data))
            if isinstance(term, EntrywiseLoss):
                weights = weights[~term.straight_slopes(data, weights.shape)[0]]
            if weights.size and weights.min() <= 2.0**-60 * weights.max():
                return False
        return True

    def minimum_of(self, blocks: list[Block], tilt: Words) -> tuple[Words, list[str]]:
        try:
            first, notes = self.least(blocks, tilt, [])
            return add_up([first, self.least(blocks, tilt, [first])[0]]) if self.cancels([first]) else [first], notes
        except UnboundedError:
            self.level_warnings()
            raise StalledError from None

    def newton_point(self, point: Words, bits: float, caution: float, shakes: bool = False) -> tuple[Words, list[str]]:
        """The minimiser of the model at this point, and warnings."""
        give = faint_give(self.objective, point, caution)
        ends, notes = self.minimum_of(*self.models(point, bits, caution, shakes, give))
        if not (is_faint := give < 1).any():
            return ends, notes
        move = ends[0] - point[0]
        # One that can fall no further would pull at the others for ever, so they are found with less give to it.
        if (is_sunk := is_faint & (np.abs(point[0]) <= 4 * NEAREST_EDGE) & (move * np.sign(point[0]) < 0)).any():
            firmer = np.where(is_sunk, np.minimum(2.0**400 * give, 1.0), give)
            ends, notes = self.minimum_of(*self.models(point, bits, caution, shakes, firmer))
            move = np.where(is_sunk, move, ends[0] - point[0])
        return add_up([word * ~is_faint for word in ends] + [word * is_faint for word in (*point, give * move)]), notes

    def propose(self, point: Words, gradient: SummedGradient, bits: float, caution: float, _: float) -> NewtonStep:
        objective = self.objective
        self.minimiser, self.warnings = self.newton_point(point, bits, caution)
        move = add_up([*self.minimiser, *negated(point)])[0]
        bend = objective.hessian_times(point, caution, move.reshape(-1, 1)).reshape(move.shape)
        ends, norms = self.minimiser[0], objective.norms[:, None]
        gross = float(objective.hessian_diagonal(point, caution) @ np.square(ends / objective.scales).ravel())
        # Nothing measures the error of long doubles here, so they never settle the answer.
        noise = 2.0 ** (-100 if bits >= MOST_BITS else -40) * np.abs(ends * norms).max() / norms + np.zeros(ends.shape)
        noise = np.where(self.is_bent & (bits >= MOST_BITS), 0.0, noise)
        step = NewtonStep(move, negated([*gradient.pieces, bend]), abs(float(np.vdot(move, bend))), gross, noise)
        if bits >= MOST_BITS and step.share < 2.0**-40:
            shaken = self.newton_point(point, bits, caution, shakes=True)[0]
            step = step._replace(noise=np.maximum(noise, np.abs(shaken[0] - ends)))
        if not any(edge.is_touched(self.minimiser) for edge in self.edges):
            return step._replace(longest=1.0)
        if step.share < 2.0**-30 and not caution:
            raise ValueError(ON_THE_EDGE)
        return step._replace(longest=0.75)
