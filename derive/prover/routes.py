"""Other lists of reformulations than the usual one, for claims with tangents, sums, eigenvalues, products or powers."""

from collections.abc import Iterator, Sequence

from derive.operators.eigenvalues import eigenvalues
from derive.operators.singular_values import singular_values
from derive.rules import convexity, expansions, powers, spectra, substitution, termwise
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Op, Relation, Statement, build
from derive.terms.binding import operations, unfold
from derive.terms.existence import indices_in
from derive.terms.statement import ORDERS, nonnegative

Route = Sequence[Reformulation]


def shortcuts(claim: Statement, hypotheses: Sequence[Statement], usual: Route) -> Iterator[tuple[Route, int]]:
    """Each is tried before the usual route has its full budget, and gets one part in so many of it."""
    kinds = {node.op for node in claim.walk()}
    if is_about_convexity(claim):
        apart = (substitution.ASSUMPTION, convexity.EACH_SUMMAND, substitution.ASSUMPTION, convexity.GENERALISE)
        yield (*apart, substitution.UNFOLD, convexity.TANGENT, *usual), 1
    elif _is_about_wholes(claim, hypotheses):
        yield (convexity.GENERALISE, *usual), 8
    if total := termwise.transcendental_sum(claim):  # Equal sums need not be so term by term: a short try.
        yield (substitution.UNFOLD, *[termwise.TERMWISE] * (1 + (total.args[0].op is Op.SUM)), *usual), 4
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
    """Whether it is above a tangent, or is about a sum of gaps, which are written with names or with multipliers."""
    if not claim.left.is_scalar or claim.relation not in (*ORDERS, Relation.EQUAL):
        return False
    has_names = any(node.op is Op.NAMED and len(node.args) == 1 for node in claim.walk())
    has_entries = any(node.op in (Op.ENTRY, Op.ROW) for node in claim.walk())
    if claim.right == build.number(0) and claim.relation is Relation.EQUAL:
        return claim.left.op is Op.SUM and claim.left.args[0].op in (Op.SUM, Op.ADD, Op.NEG, Op.MUL)
    last = [each.op for each in claim.left.args[-1:]]
    is_gap = claim == nonnegative(claim.left) and has_names and (has_entries or Op.ADD in (claim.left.op, *last))
    return is_gap or bool(convexity.TANGENT.apply(Sequent.of(claim.map(unfold), ())))


def _is_about_wholes(claim: Statement, hypotheses: Sequence[Statement]) -> bool:
    """Whether it can do without the meanings of its names: it is about one entry, two values, or a stack of blocks."""
    if claim.right.op is Op.ZERO and any(
        node.op is Op.NAMED and node.args[0].op is Op.BLOCK for each in hypotheses for node in each.left.args
    ):
        return True
    names = [node for node in claim.walk() if node.op is Op.NAMED and Op.SUM in operations(node)]
    has_derivative = any(node.op is Op.DERIVATIVE for node in claim.walk())
    return bool(names) and not has_derivative and (bool(indices_in(claim)) or any(name.args[1:] for name in names))
