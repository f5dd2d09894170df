"""The operators of the table, as functions of polynomials.

Each function is total, and agrees with the written one wherever that exists: an inverse is the pseudoinverse (so 1/0
is 0), log x is log |x|, and the root of what is not semidefinite is 0. So the identities used here need no condition,
and nothing here cancels: that A⁻¹A = I is a rule, with a premise.
"""

from fractions import Fraction
from itertools import product

from derive import operators as ops
from derive.kernel.entrywise import entrywise
from derive.kernel.letters import Letters, sole_letter
from derive.kernel.polynomial import Monomial, Polynomial, Rational, total
from derive.operators.triangles import triu
from derive.terms import build


class Algebra(Letters):
    def apply(self, operator: ops.Operator, *args: Polynomial) -> Polynomial:
        """For an operator that has no definition at these shapes. Those named here have a normal form of their own."""
        value, constant = args[0], args[0].constant
        match operator:
            case ops.trace:
                return self.trace(value)
            case ops.pinv:
                return self.pinv(value)
            case ops.power:
                return self.power(*args)
            case ops.diag:
                return self.diag(value)
            case ops.hadamard:
                return entrywise(self, *args)
            case _ if operator is triu:
                ones = self.ones(value.shape.rows)
                return entrywise(self, self.applied(triu, value.shape, (ones * ones.T,)), value)
            case ops.det if constant in (0, 1):
                return Polynomial.scalar(constant or 0)
            case ops.absolute if constant is not None:
                return Polynomial.scalar(max(constant, -constant))
            case ops.sign if constant is not None:
                return Polynomial.scalar((constant > 0) - (constant < 0))
            case ops.larger if args[1].key < value.key:
                return self.apply(operator, args[1], value)
            case ops.log if constant == 1:
                return Polynomial.scalar(0)
            case ops.log if (letter := sole_letter(value)) is not None and letter.op is ops.absolute:
                return self.apply(ops.log, *letter.args)
            case ops.exp if constant == 0:
                return Polynomial.scalar(1)
            case _ if operator in ops.NORMS and not value:
                return Polynomial.scalar(0)
        return self._expanded(operator, args)

    def _expanded(self, operator: ops.Operator, args: tuple[Polynomial, ...]) -> Polynomial:
        """A sum of letters, each with a single word in every argument in which the operator is linear."""
        shape = operator.result([build.symbol("x", *arg.shape) for arg in args])
        summands = [
            [(Polynomial.scalar(c, m.atoms), Polynomial(arg.shape, [(Monomial.of(m.word), 1)])) for m, c in arg]
            if place in operator.linear_in
            else [(Polynomial.scalar(), arg)]
            for place, arg in enumerate(args)
        ]
        parts = []
        for choice in product(*summands):
            scalars, words = zip(*choice, strict=True)
            parts.append(self.product(self.applied(operator, shape, words), *(s for s in scalars if s.constant != 1)))
            self.spend(4 * len(operator.linear_in))
        return total(shape, parts)

    def squared_norm(self, value: Polynomial) -> Polynomial:
        return self.trace(self.product(value.T, value))

    def pinv(self, value: Polynomial) -> Polynomial:
        """(sA)⁺ = s⁺A⁺ for a scalar s, (Aᵀ)⁺ = (A⁺)ᵀ and (A⁺)⁺ = A."""
        if not value:
            return value.T
        scalar, rest = value.split()
        if rest.constant == 1 and value.is_scalar:
            ((monomial, coefficient),) = value
            reciprocals = (self._pinv_letter(Polynomial.scalar(1, [atom])) for atom in monomial.atoms)
            return self.product(Polynomial.scalar(Fraction(1, coefficient)), *reciprocals)
        if rest.constant == 1:
            return self.pinv(scalar) * rest
        other_scalar, other = value.T.split()
        if other.key < rest.key:
            return self.pinv(other_scalar) * self._pinv_letter(other).T
        return self.pinv(scalar) * self._pinv_letter(rest)

    def _pinv_letter(self, value: Polynomial) -> Polynomial:
        if (letter := sole_letter(value)) is not None and letter.op is ops.pinv:
            return letter.args[0].T if letter.is_transpose else letter.args[0]
        return self.letter(ops.pinv, value.shape.T, None, (value,), symmetric=value == value.T)

    def power(self, base: Polynomial, exponent: Polynomial) -> Polynomial:
        """A rational power is a whole power of a root."""
        constant: Rational | None = exponent.constant
        if base.constant == 1:
            return base
        if constant is None:
            return self.applied(ops.power, base.shape, (base, exponent))
        if constant.denominator > 1 and base:
            root = Polynomial.scalar(Fraction(1, constant.denominator))
            base = self.letter(ops.power, base.shape, None, (base, root), symmetric=True)
        self.spend(abs(constant.numerator))
        factors = [self.pinv(base) if constant < 0 else base] * abs(constant.numerator)
        return self.product(Polynomial.identity(base.shape.rows), *factors)
