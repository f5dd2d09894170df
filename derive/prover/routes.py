"""Other lists of reformulations than the usual one, for the claims that have eigenvalues, products or powers."""

from collections.abc import Iterator, Sequence

from derive.operators.eigenvalues import eigenvalues
from derive.operators.singular_values import singular_values
from derive.rules import expansions, powers, spectra, substitution
from derive.rules.sequent import Reformulation
from derive.terms import Op, Statement

Route = Sequence[Reformulation]


def shortcuts(claim: Statement, usual: Route) -> Iterator[tuple[Route, int]]:
    """Each is tried before the usual route has its full budget, and gets one part in so many of it."""
    kinds = {node.op for node in claim.walk()}
    if kinds & {eigenvalues, singular_values} and kinds & {Op.SUM, Op.PRODUCT}:
        yield (substitution.UNFOLD, spectra.SPECTRAL_MAPPING, *usual), 2
    if Op.OPTIMUM in kinds and any(map(spectra.extreme, claim.walk())):
        yield (substitution.UNFOLD, spectra.EIGENVECTOR, *usual), 2
    if Op.PRODUCT in kinds or powers.exponent_in(claim):
        yield usual, 16
    if Op.PRODUCT in kinds:
        yield [powers.DIAGONAL_PRODUCT if rule is expansions.PRODUCT else rule for rule in usual], 8
    if powers.exponent_in(claim):
        yield (*usual, powers.INDUCTION), 6
