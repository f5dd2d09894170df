"""Comparing two values. Nothing is false unless the difference is certain."""

from enum import IntEnum

from flint import arb, fmpq, fmpq_mat

from derive.arithmetic.limits import Declined
from derive.arithmetic.matrices import Matrix, Real, primal, sign
from derive.terms import Relation

_NARROW = fmpq(1, 2**64)


class Truth(IntEnum):
    """Ordered so that `min` is "and"."""

    FALSE = 0
    CLOSE = 1  # irrational sides agree to many digits: enough for a trial to pass, never for a hypothesis
    TRUE = 2


def compare(left: Matrix, relation: Relation, right: Matrix) -> Truth:
    left, right = primal(left), primal(right)
    # One ball stands for one number, so it equals itself.
    difference = fmpq_mat(left.nrows(), left.ncols()) if left is right else left - right
    if relation is Relation.EQUAL:
        return vanishes(difference)
    if relation is Relation.UNEQUAL:
        same = vanishes(difference)
        if same is Truth.CLOSE:
            raise Declined("irrational sides are too close to tell apart")
        return Truth.TRUE if same is Truth.FALSE else Truth.FALSE
    if relation in (Relation.LESS, Relation.AT_MOST):
        difference = -difference
    return definite(difference, strictly=relation in (Relation.GREATER, Relation.LESS))


def vanishes(matrix: Matrix) -> Truth:
    if type(matrix) is fmpq_mat:
        return Truth.FALSE if matrix else Truth.TRUE
    if any(map(sign, matrix.entries())):
        return Truth.FALSE
    return min(_near_zero(entry) for entry in matrix.entries())


def definite(matrix: Matrix, *, strictly: bool) -> Truth:
    """A symmetric A has real eigenvalues, so none is negative exactly when det(tI + A) has no negative coefficient."""
    if matrix.nrows() == 1:
        symmetry, coefficients = Truth.TRUE, matrix.entries()
    else:
        symmetry = vanishes(matrix - matrix.transpose())
        if symmetry is Truth.FALSE:
            return Truth.FALSE
        coefficients = (-matrix).charpoly().coeffs()
    signs = [sign(coefficient) for coefficient in coefficients]
    if -1 in signs or (strictly and 0 in signs):
        return Truth.FALSE
    if None not in signs:
        return symmetry
    if strictly:
        raise Declined("an irrational value is too close to zero to tell its sign")
    return min(_near_zero(c) for c, found in zip(coefficients, signs, strict=True) if found is None)


def _near_zero(ball: Real) -> Truth:
    if not ball.rad() < arb(_NARROW):
        raise Declined("too many digits were lost")
    return Truth.TRUE if ball == 0 else Truth.CLOSE
