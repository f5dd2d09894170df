"""Logarithms, roots, norms and ranks: rational where the result is, and in balls where it is not."""

from fractions import Fraction
from functools import reduce

from flint import arb, arb_mat, fmpq, fmpq_mat

from derive.arithmetic import matrices as ar
from derive.arithmetic.limits import MOST_BITS, Declined, Undefined
from derive.arithmetic.linear import identity, is_symmetric, pseudoinverse
from derive.arithmetic.matrices import Dual, Matrix, Real, certain_sign, primal, scalar
from derive.arithmetic.order import Truth, definite

HALF = fmpq(1, 2)


def log(a: Matrix) -> Matrix:
    if type(a) is Dual:
        return Dual(log(a.value), ar.multiply(a.slope, ar.inverse(a.value)), a.level)
    if certain_sign(a[0, 0]) <= 0:
        raise Undefined("it takes the logarithm of a number that is not positive")
    return scalar(0 if a[0, 0] == 1 else arb(a[0, 0]).log())


def exp(a: Matrix) -> Matrix:
    if type(a) is Dual:
        value = exp(a.value)
        return Dual(value, ar.multiply(a.slope, value), a.level)
    return scalar(1 if a[0, 0] == 0 else arb(a[0, 0]).exp())


def signum(a: Matrix) -> Matrix:
    found = certain_sign(primal(a)[0, 0])
    if not found and type(a) is Dual:
        raise Undefined("it takes a derivative at a kink")
    return scalar(found)


def absolute(a: Matrix) -> Matrix:
    return ar.multiply(signum(a), a) if type(a) is Dual else scalar(abs(a[0, 0]))


def larger(a: Matrix, b: Matrix) -> Matrix:
    return a if signum(ar.subtract(a, b))[0, 0] >= 0 else b


def power(base: Matrix, exponent: Matrix) -> Matrix:
    if type(exponent) is fmpq_mat:
        ratio = exponent[0, 0]
        if abs(ratio) * max(ar.height(base), 1) > MOST_BITS:
            raise Declined("a power is too large")
        if ratio.q == 1:
            return ar.whole_power(base, int(ratio.p))
    if primal(base).nrows() > 1:
        return _matrix_power(ar.rational(base), ar.rational(exponent)[0, 0])
    if type(exponent) is not fmpq_mat:
        return exp(ar.multiply(exponent, log(base)))
    if type(base) is Dual:
        value = power(base.value, exponent)
        return Dual(
            value, ar.times(ratio, ar.multiply(value, ar.multiply(base.slope, ar.inverse(base.value)))), base.level
        )
    return scalar(real_power(base[0, 0], ratio))


def real_power(number: Real, exponent: fmpq) -> Real:
    found = certain_sign(number)
    if found < 0 or (found == 0 and exponent < 0):
        raise Undefined("it takes a root of a negative number, or divides by zero")
    if found == 0:
        return fmpq(0)
    if type(number) is fmpq and exponent.q <= MOST_BITS:
        degree = int(exponent.q)
        root = fmpq(number.p.root(degree), number.q.root(degree))
        if root**degree == number:
            return root ** int(exponent.p)
    return arb(number) ** arb(exponent)


def _eigenvalues(symmetric: fmpq_mat) -> list[Real]:
    """Each distinct eigenvalue, as a rational where it is one."""
    found: list[Real] = []
    for factor, _ in symmetric.minpoly().factor()[1]:
        if factor.degree() == 1:
            found.append(-factor[0] / factor[1])
        else:
            isolated: list[Real] = factor.complex_roots()
            found += [root.real for root, _ in isolated]
    return found


def _matrix_power(base: fmpq_mat, exponent: fmpq) -> Matrix:
    """Sylvester's formula: Σ λᵖ·P over the eigenvalues λ and their projectors P."""
    if not is_symmetric(base):
        raise Undefined("it takes a root of a matrix that is not symmetric")
    eigenvalues, unit = _eigenvalues(base), identity(base.nrows())
    parts = []
    for eigenvalue in eigenvalues:
        part = ar.times(real_power(eigenvalue, exponent), unit)
        for other in eigenvalues:
            if other is not eigenvalue:
                part = ar.times(1 / (eigenvalue - other), part * (base - ar.times(other, unit)))
        parts.append(part)
    result = ar.total(parts)
    return _recognised(result, base, exponent) if type(result) is arb_mat and exponent.q == 2 else result


def _recognised(ball: Matrix, base: fmpq_mat, exponent: fmpq) -> Matrix:
    """A rational root may have irrational eigenvalues. Guess it from the ball, and check the guess exactly."""
    if not all(entry.is_finite() for entry in ball.entries()):
        return ball
    guess = fmpq_mat(base.nrows(), base.ncols(), [rational_near(entry, 10**12) for entry in ball.entries()])
    is_root = guess * guess == ar.whole_power(base, int(exponent.p))
    return guess if is_root and definite(guess, strictly=False) is Truth.TRUE else ball


def rational_near(number: Real, largest_denominator: int) -> fmpq:
    if type(number) is arb:
        if not abs(number) < 2**256:
            raise Declined("a number is too large")
        mantissa, exponent = number.mid().man_exp()
        number = fmpq(mantissa) * fmpq(2) ** int(exponent) if abs(exponent) < MOST_BITS else fmpq(0)
    near = Fraction(int(number.p), int(number.q)).limit_denominator(largest_denominator)
    return fmpq(near.numerator, near.denominator)


def square_root(a: Matrix) -> Matrix:
    return power(a, scalar(HALF))


def norm(a: Matrix, kind: str) -> Matrix:
    if kind in ("2", "spectral"):
        return square_root(squared_norm(a, kind))
    if type(a) is fmpq_mat:
        return scalar((sum if kind == "1" else max)(map(abs, a.entries())))
    entries = [absolute(ar.entry(a, k, 0)) for k in range(ar.shape(a)[0])]
    return ar.total(entries) if kind == "1" else reduce(larger, entries)


def squared_norm(a: Matrix, kind: str) -> Matrix:
    if kind == "2" or 1 in (ar.shape(a)):
        return ar.inner(a, a)
    return reduce(larger, map(scalar, _eigenvalues(ar.rational(a).transpose() * a)))


def rank(a: Matrix) -> Matrix:
    if type(a) is fmpq_mat:
        return scalar(a.rank())
    pinv(a)  # Rank jumps, so a ball or a derivative has one only where it is full.
    return scalar(min(ar.shape(a)))


def pinv(a: Matrix) -> Matrix:
    if type(a) is fmpq_mat:
        return pseudoinverse(a)
    if primal(a).nrows() < primal(a).ncols():
        return ar.transpose(pinv(ar.transpose(a)))
    return ar.multiply(ar.inverse(ar.multiply(ar.transpose(a), a)), ar.transpose(a))


def density(point: Matrix, mean: Matrix, spread: Matrix) -> Matrix:
    if definite(primal(spread), strictly=True) is not Truth.TRUE:
        raise Undefined("the covariance of a density is not positive definite")
    offset = ar.subtract(point, mean)
    distance = ar.inner(offset, ar.multiply(ar.inverse(spread), offset))
    volume = ar.times((2 * arb.pi()) ** primal(point).nrows(), ar.determinant(spread))
    return ar.multiply(exp(ar.times(-HALF, distance)), power(volume, scalar(-HALF)))
