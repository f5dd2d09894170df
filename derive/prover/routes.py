"""Other lists of reformulations than the usual one, for the claims that have tangents, eigenvalues, products or powers."""

from collections.abc import Iterator, Sequence

from derive.operators.eigenvalues import eigenvalues
from derive.operators.singular_values import singular_values
from derive.rules import convexity, expansions, powers, spectra, substitution
from derive.terms.existence import indices_in
from derive.terms.entrywise import typical_entry
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Op, Relation, Statement
from derive.terms.statement import ORDERS, nonnegative
from derive.terms.binding import unfold

Route = Sequence[Reformulation]


def shortcuts(claim: Statement, usual: Route) -> Iterator[tuple[Route, int]]:
    """Each is tried before the usual route has its full budget, and gets one part in so many of it."""
    kinds = {node.op for node in claim.walk()}
    if is_about_convexity(claim):
        rules = (convexity.GENERALISE, substitution.UNFOLD, convexity.EACH_SUMMAND, convexity.TANGENT)
        yield (substitution.ASSUMPTION, *rules, *usual), 1
    elif claim.relation is Relation.EQUAL and _is_about_named_arrays(claim):
        yield (convexity.GENERALISE, *usual), 1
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


def is_about_convexity(claim: Statement) -> bool:
    """Whether it is above a tangent, or is a sum of gaps between named arrays."""
    if claim.relation not in ORDERS or not claim.left.is_scalar:
        return False
    has_names = any(node.op is Op.NAMED and len(node.args) == 1 for node in claim.walk())
    has_entries = any(node.op in (Op.ENTRY, Op.ROW) for node in claim.walk())
    is_gap = claim == nonnegative(claim.left) and has_names and (has_entries or claim.left.op is Op.ADD)
    return is_gap or bool(convexity.TANGENT.apply(Sequent.of(claim.map(unfold), ())))


def _is_about_named_arrays(claim: Statement) -> bool:
    """Whether it is about one entry of arrays that are made entry by entry, and have names."""
    names = (node for node in claim.walk() if node.op is Op.NAMED and len(node.args) == 1)
    has_derivative = any(node.op is Op.DERIVATIVE for node in claim.walk())
    return bool(indices_in(claim)) and not has_derivative and any(typical_entry(name.args[0]) for name in names)
