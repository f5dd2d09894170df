"""Powers of two for the unknowns, the rows and the objective, so that a usual entry, target or multiplier is near 1."""

from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.blocks import block_term
from numeric.routines.cost_terms.cost_term import FEW_UNKNOWNS, CostTerm, Moments
from numeric.routines.primitives.arrays import (
    OUT_OF_RANGE,
    Array,
    Integers,
    Matrix,
    row_maxima,
    shifted_entries,
    stacked_rows,
)
from numeric.routines.primitives.multiword import Words, exponent_of
from numeric.routines.ramps.problem import Bowl, Piecewise, ScaledSquares
from numeric.routines.ramps.rows import RampRows, scaled_table
from numeric.routines.ramps.saddle import sum_of_grams
from numeric.routines.ramps.statement import RampProblem
from numeric.routines.refinement.rescale import SAFE_EXPONENT, in_safe_range
from numeric.routines.unrounded import FAINTEST, rounded, words_of


class SurveyedSquares:
    """A term with its moments, or with its rows where those are the smaller, and the exponents of its sizes."""

    def __init__(self, term: CostTerm) -> None:
        self.term, self.roots = term, None
        if term.separable and (term.height < term.width or (term.is_sparse and term.width > FEW_UNKNOWNS)):
            part, target, weight = next(term.chunks(term.height))
            target = np.zeros((term.height, 1)) if target is None else target
            part, target = (x if weight is None else weight.whitened(x) for x in (part, target))
            self.roots, target = (x if term.scale == 1 else np.sqrt(term.scale) * x for x in (part, target))
            self.moments = Moments(None, self.roots.T @ target, np.square(target).sum())
            self.sizes = term.sizes
        else:
            gram, pull, value = term.moments()
            gram = sparse.diags_array(gram) if gram.ndim == 1 else gram
            self.moments = Moments(gram.tocsr() if sparse.issparse(gram) else gram, pull, value)
            self.sizes = np.maximum(term.sizes, np.sqrt(np.abs(gram.diagonal())))
        self.reach = float(np.sqrt(np.abs(np.sum(self.moments.value))))
        has_target = term.target is not None and term.target.any()
        self.is_safe = in_safe_range(np.append(self.sizes[self.sizes != 0], self.reach if has_target else 1.0))
        columns, target = (exponent_of(self.sizes), exponent_of(self.reach)) if self.is_safe else term.exponents()
        self.columns, self.target = columns, float(np.max(target))

    def scaled(self, columns: Integers, objective: int) -> tuple[ScaledSquares, Matrix, Matrix, Array]:
        """The term in the problem's units, with its Gram matrix or its roots, and its pull."""
        own, units, root = self, np.ldexp(1.0, columns), float(np.ldexp(1.0, -objective // 2))
        if not self.is_safe or max(np.abs(columns).max(), abs(objective)) > SAFE_EXPONENT:
            own = SurveyedSquares(self.term.rescaled(-columns.astype(float), np.zeros(1), -objective // 2))
            units, root = np.ones(len(units)), 1.0
        gram, pull, factors = own.moments.gram, own.moments.pull, root * units
        gram = None if gram is None else scaled_table(gram, factors, factors)
        roots = None if own.roots is None else scaled_table(own.roots, None, factors)
        squares = ScaledSquares(own.term, units, root**2, root * units * own.sizes, root * own.reach)
        return squares, gram, roots, root * factors * np.ravel(pull)


def column_exponents(matrix: Matrix, profiles: list[tuple[Array, float]]) -> Array:
    """Those that, with a factor for each row, bring the logarithms of the entries nearest 0 on average.

    A profile is a further row, as exponents, with its weight. An entry that is faint in both its row and its column
    tells nothing of their units. An empty column gets NaN.
    """
    width = matrix.shape[1]
    if matrix.shape[0] and not sparse.issparse(matrix):
        sample = matrix[:: len(matrix) // 128 + 1]
        if not sample.any(axis=0).all():
            profiles = [*profiles, (exponent_of(row_maxima(matrix.T)[:, 0]), 0.01)]
        rows, columns = np.nonzero(sample)
        logs = np.frexp(sample[rows, columns])[1].astype(float)
    else:
        entries = sparse.coo_array(matrix) if matrix.shape[0] else None
        rows, columns = (np.zeros(0, int),) * 2 if entries is None else (x[entries.data != 0] for x in entries.coords)
        logs = np.zeros(0) if entries is None else exponent_of(entries.data[entries.data != 0])
    tops = np.full((2, max(rows.max(initial=0) + 1, width)), -np.inf)
    np.maximum.at(tops[0], rows, logs)
    np.maximum.at(tops[1], columns, logs)
    weights = np.where(logs > np.minimum(tops[0, rows], tops[1, columns]) - 12, 1.0, 2.0**-20)
    for profile, weight in profiles:
        filled = np.flatnonzero(np.isfinite(profile))
        rows, columns = np.append(rows, np.full(len(filled), rows.max(initial=0) + 1)), np.append(columns, filled)
        logs, weights = np.append(logs, profile[filled]), np.append(weights, np.full(len(filled), weight))
    tops[1] = -np.inf
    np.maximum.at(tops[1], columns, logs)
    found = -tops[1, :width]
    is_alone = np.isinf(found)
    row_weights, column_weights = np.bincount(rows, weights) + FAINTEST, np.bincount(columns, weights, width) + FAINTEST
    for _ in range(6):
        of_rows = np.bincount(rows, weights * (logs + found[columns])) / row_weights
        found = np.bincount(columns, weights * (of_rows[rows] - logs), width) / column_weights
    return np.where(is_alone, np.nan, np.round(found))


def usual_exponent(exponents: Any) -> float:
    """The median of those that are finite, or −∞."""
    finite = np.sort(exponents[np.isfinite(exponents)])
    return float(finite[len(finite) // 2]) if finite.size else -np.inf


def rescaled_words(value: Any, exponents: Integers) -> Words:
    first, words = rounded(value), [np.ldexp(word, exponents) for word in words_of(value)]
    size = np.abs(words[0])
    if (np.isfinite(first) & (first != 0) & ((size < FAINTEST) | (size > 1 / FAINTEST))).any():
        raise ValueError(OUT_OF_RANGE)
    return [words[0], *(np.where(np.isfinite(first), word, 0.0) for word in words[1:])]


def shifted_table(matrix: Matrix, rows: Integers, columns: Integers) -> Matrix:
    """Times 2^(rows + columns). Multiplying is quicker, where the factors are in range."""
    if max(np.abs(rows).max(), np.abs(columns).max()) > SAFE_EXPONENT:
        return shifted_entries(matrix, rows[:, None], -columns)
    return scaled_table(matrix, *(np.ldexp(1.0, each) if each.any() else None for each in (rows, columns)))


def scaled_ramp_rows(rows: RampRows, columns: Integers) -> tuple[RampRows, Integers, Any]:
    """With no entry over 1. For each general row, the exponent by which it was divided, and whether it has entries."""
    if not rows.split:
        return rows, columns[:0], np.zeros(0, bool)
    largest = row_maxima(shifted_table(rows.general, np.zeros(rows.split, np.int32), columns))[:, 0]
    exponents = np.frexp(largest)[1]
    return (
        RampRows([shifted_table(word, -exponents, columns) for word in rows.words], rows.picks),
        exponents,
        largest > 0,
    )


def lone_exponents(statement: RampProblem, objective: int) -> Array:
    """For unknowns that no matrix ties to others: the unit in which the term that holds each most firmly is near 1."""
    rows, forces = statement.rows, exponent_of(rounded(statement.tilt))
    curvatures, targets = exponent_of(rounded(statement.damping)), np.full(rows.width, -np.inf)
    target, lower, upper, softness = (finite_exponents(values)[rows.split :] for values in statement[4:8])
    np.maximum.at(forces, rows.picks, np.maximum(lower, upper))
    np.maximum.at(curvatures, rows.picks, np.where(np.isinf(softness), softness, -softness))
    np.maximum.at(targets, rows.picks, target)
    found = np.minimum((objective - curvatures) / 2, objective - forces)
    return np.where(np.isfinite(found), found, np.where(np.isfinite(targets), targets, 0))


def finite_exponents(values: Any) -> Array:
    return exponent_of(np.where(np.isinf(first := rounded(values)), 0, first))


def overall_exponents(
    statement: RampProblem, terms: list[SurveyedSquares], columns: Array, rows: Array
) -> tuple[int, int]:
    """Of a usual unknown, and of the objective. Here a column or a row whose exponent is NaN does not count."""
    damping, tilt, target, lower, upper, softness = map(finite_exponents, (*statement[1:3], *statement[4:8]))
    curvature = np.max([damping, *(2 * each.columns for each in terms)], axis=0) + 2 * columns
    slopes, targets = tilt + columns, target - rows
    fits = np.array([each.target - usual_exponent(each.columns + columns) for each in terms])
    hints = map(usual_exponent, (fits, targets[: statement.rows.split], slopes - curvature, targets, np.zeros(1)))
    length = int(next(hint for hint in hints if np.isfinite(hint)))
    force = max(
        map(usual_exponent, (curvature + length, slopes, lower + rows, upper + rows, 2 * rows - softness + length))
    )
    return length, 2 * (int(length + force) // 2) if np.isfinite(force) else 0


def in_own_units(statement: RampProblem) -> tuple[Piecewise, Integers]:
    """The problem, and the exponents that turn its unknowns into the caller's."""
    blocks, damping, tilt, rows, target, lower, upper, softness, _ = statement
    terms = [SurveyedSquares(block_term(block, (rows.width, 1))) for block in blocks if block.matrix.shape[0]]
    found = column_exponents(rows.general, [(each.columns, min(each.term.height, 128)) for each in terms])
    rows, general, is_filled = scaled_ramp_rows(rows, np.nan_to_num(found).astype(np.int32))
    if (is_alone := np.isnan(found)).all():
        found = np.zeros(rows.width)
    length, objective = overall_exponents(
        statement, terms, found, np.concatenate([np.where(is_filled, general, np.nan), found[rows.picks]])
    )
    if is_alone.any():
        found = np.where(is_alone, lone_exponents(statement, objective) - length, found)
    columns = (found + length).astype(np.int32)
    of_rows = np.concatenate([general + length, columns[rows.picks]])
    if (empty := np.flatnonzero(~is_filled)).size:  # Only its target can give such a row a unit.
        of_rows[empty] = np.frexp(rounded(target)[empty])[1]
    vectors = (target, -of_rows), (lower, of_rows - objective), (upper, of_rows - objective)
    scaled = [rescaled_words(*pair) for pair in (*vectors, (softness, objective - 2 * of_rows))]
    return Piecewise(scaled_bowl(terms, damping, tilt, columns, objective), rows, *scaled), columns


def scaled_bowl(terms: list[SurveyedSquares], damping: Any, tilt: Any, columns: Integers, objective: int) -> Bowl:
    parts, tilt = [each.scaled(columns, objective) for each in terms], rescaled_words(tilt, columns - objective)
    gram, roots = None, [part[2] for part in parts if part[2] is not None]
    for part in parts:
        gram = gram if part[1] is None else sum_of_grams(gram, part[1])
    damping, pull = rescaled_words(damping, 2 * columns - objective), tilt[0] + sum(part[3] for part in parts)
    return Bowl([part[0] for part in parts], damping, tilt, gram, stacked_rows(roots) if roots else None, pull)
