"""Factors of a scalar, as a commutative polynomial in its atoms."""

from collections import Counter
from fractions import Fraction

from flint import fmpq, fmpq_mpoly_ctx

from derive.kernel.polynomial import Monomial, Polynomial
from derive.prover.search.monomials import atoms_of
from derive.terms import SCALAR

_MOST_TERMS = 40


def factors(value: Polynomial) -> list[Polynomial]:
    """Factors whose product is the value: a number, unless that is 1, and then irreducible ones."""
    if len(value) == 1:
        ((monomial, coefficient),) = value
        number, parts = Fraction(coefficient), [Polynomial.scalar(1, [atom]) for atom in monomial.atoms]
    elif 1 < len(value) <= _MOST_TERMS:
        number, parts = _factor(value)
    else:
        return [value]
    return parts if number == 1 and parts else [Polynomial.scalar(number), *parts]


def _factor(value: Polynomial) -> tuple[Fraction, list[Polynomial]]:
    atoms = atoms_of(value)
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    terms = {tuple(map(Counter(m.atoms).__getitem__, atoms)): fmpq(c.numerator, c.denominator) for m, c in value}
    number, found = ring.from_dict(terms).factor()
    parts = []
    for factor, multiplicity in found:
        powers = [([a for a, k in zip(atoms, ks, strict=True) for _ in range(k)], c) for ks, c in factor.terms()]
        parts += [Polynomial(SCALAR, [(Monomial.of((), some), _fraction(c)) for some, c in powers])] * multiplicity
    return _fraction(number), parts


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))
