"""Inequalities between ranks and sizes. The rank itself is tr(X⁺X), in `inverses`."""

from derive.operators.determinants import det
from derive.operators.inverses import full_column_rank as independent
from derive.operators.inverses import rank
from derive.operators.symbols import X, Y, Z, at_least, n, vanishes
from derive.terms.build import add, mul, size, sub, symbol
from derive.terms.rule import Rule
from derive.terms.statement import equal, positive

_m, _V = size("m"), symbol("V", "n", "m")

ENOUGH_ROWS = Rule(
    "rank-size", at_least(_m, n), "Independent columns are no more than there are rows.", needs=[independent(X)]
)
TOO_NARROW = Rule(
    "det-narrow",
    vanishes(det(mul(X, _V))),
    "A product through a smaller size is singular.",
    needs=[positive(sub(_m, n))],
)
THROUGH_A_SIZE = Rule(
    "rank-size", at_least(n, rank(mul(X, Z))), "A product has no more rank than the size that it passes through."
)
OF_FACTOR = Rule(
    "rank-product",
    at_least(rank(X), rank(mul(symbol("U", "p", "m"), X, Z))),
    "A product has no more rank than a factor.",
)
SYLVESTER = Rule(
    "rank-sylvester",
    at_least(rank(mul(X, Z)), sub(add(rank(X), rank(Z)), n)),
    "Sylvester's inequality: rank XZ ≥ rank X + rank Z − n.",
)
OF_SUM = Rule("rank-sum", at_least(add(rank(X), rank(Y)), rank(add(X, Y))), "rank(X + Y) ≤ rank X + rank Y.")
BEHIND_INDEPENDENT = Rule(
    "rank-product",
    equal(rank(mul(X, Z)), rank(Z)),
    "A left factor with independent columns keeps the rank.",
    needs=[independent(X)],
)
