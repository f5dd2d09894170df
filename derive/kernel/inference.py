"""What the kernel's inferences compute. The search uses these too, to foresee what the kernel will find."""

from collections.abc import Mapping
from typing import cast

from derive.kernel.algebra import Algebra
from derive.kernel.entries import picked
from derive.kernel.normal_form import Fact, FactKind, Normaliser
from derive.kernel.polynomial import Polynomial
from derive.kernel.renaming import spare_unit
from derive.kernel.sums import summed
from derive.terms import ONE, Size
from derive.terms.rule import Rule


def instance(rule: Rule, algebra: Algebra, values: Mapping[str, Polynomial | Size]) -> Normaliser:
    """Reads the rule at these values of its symbols. Sizes that their shapes do not fix are given too."""
    sizes = {name: value for name, value in values.items() if isinstance(value, Size)}
    matrices = {symbol: cast(Polynomial, values[symbol.data]) for symbol in rule.symbols}
    for symbol, value in matrices.items():
        for pattern, size in zip(symbol.shape, value.shape, strict=True):
            if pattern.name:
                sizes.setdefault(pattern.name, size)
    return Normaliser(algebra, matrices, sizes)


def multiple(algebra: Algebra, left: Polynomial, op: str, zero: Polynomial, right: Polynomial) -> Polynomial:
    """left · F · right, left · Fᵀ · right or left · tr(right · F). Each is zero if F is."""
    if op == "trace":
        return left * algebra.trace(right * zero)
    return left * (zero.T if op == "transpose" else zero) * right


def sign_cases(scalar: Polynomial) -> tuple[Fact, Fact, Fact]:
    return Fact(FactKind.DEFINITE, scalar), Fact(FactKind.ZERO, scalar), Fact(FactKind.DEFINITE, -scalar)


def by_entries(algebra: Algebra, value: Polynomial) -> Polynomial:
    """The same value with its entries picked; or, if it has no index, put together from its rows."""
    if value.indices or value.shape.rows == ONE:
        return picked(algebra, value)
    e = spare_unit(algebra, value.shape.rows, frozenset())
    return summed(algebra, e * (e.T * value), e.letters[0])
