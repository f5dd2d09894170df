"""Exact rescaling by powers of two, for data whose squares would overflow or underflow."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.cost_terms.cost_term import CostTerm
from numeric.routines.primitives.arrays import OUT_OF_RANGE, Array
from numeric.routines.primitives.multiword import exponent_of, shifted
from numeric.routines.refinement.stacked_problem import Problem

SAFE_EXPONENT = 150  # Products of several numbers within 2^±150, and their rounding errors, stay in range.


class Rescaled(NamedTuple):
    """A problem whose unknown is the caller's times 2^(columns − targets), and whose objective is over 4^targets."""

    problem: Problem
    columns: Array
    targets: Array


def in_safe_range(sizes: Array) -> bool:
    return np.count_nonzero((sizes > 2.0**-SAFE_EXPONENT) & (sizes < 2.0**SAFE_EXPONENT)) == sizes.size


def rescale(problem: Problem) -> Rescaled:
    """Bring each column and each right-hand side near 1. If they all lie in the safe range, nothing is copied."""
    found = [term.exponents() for term in problem.terms]
    columns = np.max([columns for columns, _ in found], axis=0)
    filled = np.isfinite(columns)
    columns[~filled] = np.floor(np.median(columns[filled])) if filled.any() else 0
    pulls = [np.broadcast_to(targets, problem.shape[1:]) for _, targets in found]
    if problem.tilt:
        pulls.append((exponent_of(problem.tilt[0]) - columns[:, None]).max(axis=0))
    if problem.constraint is not None and problem.constraint.target is not None:
        pulls.append(demands(problem.constraint, columns))
    targets = np.max(pulls, axis=0)
    targets[~np.isfinite(targets)] = 0
    heights = np.array([max((own - columns).max(), (pull - targets).max()) for own, pull in found])
    # Against a tilt, a faint term does more than break ties. The dual's answer does not depend on that part.
    liftable = not problem.tilt or any(term.transposed for term in problem.terms)
    lifts = faint_lifts(heights) * liftable
    if np.abs(np.concatenate([columns, targets, heights[np.isfinite(heights)]])).max() < SAFE_EXPONENT:
        return Rescaled(problem, np.zeros_like(columns), np.zeros_like(targets))
    # Beside its own target a matrix may vanish or, where it has ties to break, its squares may.
    sizes = np.array([(own - columns).max() for own, _ in found]) + lifts
    if (np.isfinite(sizes) & (sizes < np.where(lifts > 0, -480, -900))).any():
        raise ValueError(OUT_OF_RANGE)
    terms = [term.rescaled(columns, targets, lift) for term, lift in zip(problem.terms, lifts, strict=True)]
    tilt = [shifted(word, -columns[:, None] - targets) for word in problem.tilt]
    # The constraint keeps the caller's columns, in which its rank is plain.
    constraint = problem.constraint and problem.constraint.rescaled(np.zeros_like(columns), targets, 0)
    return Rescaled(problem._replace(terms=terms, tilt=tilt, constraint=constraint), columns, targets)


def demands(constraint: CostTerm, columns: Array) -> Array:
    """The exponent of the least that the scaled unknowns must reach to meet the constraint."""
    entries, reach = sparse.coo_array(constraint.matrix[:]), np.full(constraint.height, -np.inf)
    np.maximum.at(reach, entries.row, exponent_of(entries.data) - columns[entries.col])
    rows = np.isfinite(reach)
    return (exponent_of(constraint.target[rows]) - reach[rows, None]).max(axis=0, initial=-np.inf)


def faint_lifts(exponents: Array) -> Array:
    """A term that would underflow beside the others only breaks their ties, and does that as well when lifted."""
    lifts, lift, above = np.zeros(len(exponents)), 0.0, 0.0
    for i in np.argsort(-exponents)[: np.count_nonzero(np.isfinite(exponents))]:
        lifts[i] = lift = max(lift, min(-2 * SAFE_EXPONENT, above - 100) - exponents[i])
        above = exponents[i] + lift
    return lifts
