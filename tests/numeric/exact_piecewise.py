"""The minimum of squares and ramps over the rationals, by Lemke's method. It shares nothing with the solver."""

import random

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import sparse

from numeric.reference import rational
from numeric.routines.convex_terms import Ramp
from numeric.routines.unrounded import words_of


def fractions(value):
    """Infinite entries become None."""
    convert = np.frompyfunc(lambda x: rational.number(x) if np.isfinite(x) else None, 1, 1)
    first, *later = (np.array(convert(w.toarray() if sparse.issparse(w) else w), object) for w in words_of(value))
    return np.array(sum(later, first), object) if later else first


def joined(entries, sizes):
    parts = [None if entry is None else fractions(entry) for entry in entries]
    for k, part in enumerate(parts):
        if part is not None and part.ndim < 2:
            parts[k] = part[:, None] if part.ndim else fractions(np.eye(sizes[k])) * part
    height = next(len(part) for part in parts if part is not None)
    zeros = [fractions(np.zeros((height, size))) for size in sizes]
    return np.hstack([zero if part is None else part for part, zero in zip(parts, zeros, strict=True)])


def spread(value, height):
    return np.broadcast_to(fractions(0.0 if value is None else value), height)


def conditions(blocks, sizes, ramps, damping=None, tilt=None, constraints=()):
    """M, q and limits on x = (z, u). At a minimum Mx + q is 0, or ≥ 0 at a lower limit, or ≤ 0 at an upper."""
    H = np.diag(np.concatenate([2 * spread(d, n) for d, n in zip(damping or [0] * len(sizes), sizes, strict=True)]))
    g = np.concatenate([2 * spread(t, n) for t, n in zip(tilt or [0] * len(sizes), sizes, strict=True)])
    for block in blocks:
        F = joined(block.matrix, sizes)
        middle = block.weight if block.covariance is None else block.covariance
        W = fractions(np.ones(len(F)) if middle is None else middle)
        W = np.diag(W) if W.ndim == 1 else W
        W = W if block.covariance is None else np.array(rational.exact(W).inv().tolist())
        weighted = 2 * fractions(block.scale) * F.T @ W
        H, g = H + weighted @ F, g + weighted @ spread(block.target, len(F))
    rows = []
    for ramp in [*ramps, *(Ramp(each.matrix, each.target, -np.inf, np.inf) for each in constraints)]:
        F = joined(ramp.matrix, sizes)
        vectors = [spread(value, len(F)) for value in (ramp.factors, ramp.target, ramp.softness, *ramp[2:4])]
        rows += [(f * a, b, s, *ends) for a, f, b, s, *ends in zip(F, *vectors, strict=True) if None not in (b, s)]
    A = np.array([row[0] for row in rows], object).reshape(len(rows), len(g))
    M = np.block([[H, A.T], [-A, np.diag(np.array([row[2] for row in rows], object))]])
    return M, np.array([*-g, *(row[1] for row in rows)]), [(None, None)] * len(g) + [row[3:] for row in rows]


def lemke(M, q):
    """x ≥ 0 with Mx + q ≥ 0 and xᵀ(Mx + q) = 0, or None. A random covering vector keeps ties away."""
    size, draw = len(q), random.Random(0)
    cover = [-draw.randrange(2**20, 2**21) for _ in q]
    table = rational.exact(np.column_stack([np.eye(size, dtype=int), -M, np.array(cover, object), q]))
    basis, entering, row = list(range(size)), 2 * size, max(range(size), key=lambda i: q[i] / cover[i])
    column = [fmpq(entry) for entry in cover]
    while min(q) < 0 and entering is not None:
        line = fmpq_mat(1, 2 * size + 2, [table[row, j] / column[row] for j in range(2 * size + 2)])
        table -= fmpq_mat(size, 1, [entry - (i == row) for i, entry in enumerate(column)]) * line
        leaving, basis[row] = basis[row], entering
        if leaving == 2 * size or table[basis.index(2 * size), 2 * size + 1] == 0:
            break
        entering = (leaving + size) % (2 * size)
        column = [table[i, entering] for i in range(size)]
        if not (blocking := [i for i in range(size) if column[i] > 0]):
            return None
        row = min(blocking, key=lambda i: (table[i, 2 * size + 1] / column[i], basis[i] != 2 * size))
    return np.array([table[basis.index(size + j), 2 * size + 1] if size + j in basis else fmpq(0) for j in range(size)])


def solve_conditions(M, q, limits):
    """Each x is a limit plus or minus a positive number. A second limit gets a multiplier."""
    origin = np.array([next((end for end in ends if end is not None), fmpq(0)) for ends in limits])
    moves = [(i, 1) for i, (low, high) in enumerate(limits) if low is not None or high is None]
    moves += [(i, -1) for i, (low, _) in enumerate(limits) if low is None]
    places, signs = np.array(moves).T
    signs, boxed = signs.astype(object), [k for k, i in enumerate(places) if None not in limits[i]]
    picks = np.eye(len(moves), dtype=int).astype(object)[boxed]
    square = M[np.ix_(places, places)] * np.outer(signs, signs)
    square = np.block([[square, picks.T], [-picks, np.zeros((len(boxed),) * 2, int).astype(object)]])
    widths = [limits[places[k]][1] - limits[places[k]][0] for k in boxed]
    if (found := lemke(square, np.array([*(signs * (M @ origin + q)[places]), *widths]))) is None:
        return None
    np.add.at(origin, places, signs * found[: len(moves)])
    return origin


def exact_minimum(blocks, sizes, ramps, **options):
    """A minimiser and whether it is the only one, or None. Opposite faint tilts lead to opposite ends of a tie."""
    (M, q, limits), width, draw = conditions(blocks, sizes, ramps, **options), sum(sizes), random.Random(1)
    if (x := solve_conditions(M, q, limits)) is None:
        return None
    point = rational.rounded(rational.exact(x[:width]))[:, 0]
    if rational.exact(M[:width, :width]).rank() == width:
        return point, True
    bits = 150 + 2 * max(abs(entry.p.bit_length() - entry.q.bit_length()) for entry in map(fmpq, [*M.flat, *q]))
    faint = np.array([fmpq(draw.randrange(1, 2**20), 4**bits) * (i < width) for i in range(len(q))])
    ends = [solve_conditions(M, q + sign * faint, limits) for sign in (1, -1)]
    return point, all(end is not None and max(abs(end - x)[:width]) < fmpq(1, 2**bits) for end in ends)


def is_feasible(blocks, sizes, ramps, constraints=(), **_):
    """With damping, only the constraints can keep a minimum from existing."""
    return solve_conditions(*conditions([], sizes, ramps, [1.0] * len(sizes), None, constraints)) is not None


def objective(z, blocks, sizes, ramps, **options):
    """Up to a constant, and the most by which a constraint is missed, as a share of its summands."""
    (M, q, limits), width, z = conditions(blocks, sizes, ramps, **options), len(z), fractions(z)
    value, miss = z @ (M[:width, :width] @ z / 2 + q[:width]), 0.0
    for i in range(width, len(q)):
        t, s, (low, high) = -M[i, :width] @ z - q[i], M[i, i], limits[i]
        u = (high if t > 0 else low) if s == 0 else t / s
        if u is None:
            miss = max(miss, float(t and abs(t) / (abs(M[i, :width]) @ abs(z) + abs(q[i]))))
        else:
            u = low if low is not None and u < low else high if high is not None and u > high else u
            value += u * t - s * u * u / 2
    return value, miss
