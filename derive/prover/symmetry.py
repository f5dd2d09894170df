"""An eigenvalue is real only if its matrix is symmetric. Unlike other conditions, that is shown and never assumed."""

from collections.abc import Sequence

from derive.notation import unicode
from derive.operators.eigenvalues import OF_SYMMETRIC
from derive.prover.attempt import Failure, Proof
from derive.prover.hypotheses import is_ensured, with_needs
from derive.prover.search.inferences import Reformulated
from derive.rules.sequent import Sequent
from derive.rules.spectra import SPECTRAL_MAPPING
from derive.rules.substitution import UNFOLD
from derive.terms import Statement, Term
from derive.terms.binding import unfold
from derive.terms.statement import symmetric


def complex_eigenvalues(claim: Statement, facts: Sequence[Statement], proof: Proof | Failure) -> str:
    """Why no verdict can be given, if an eigenvalue may be complex. A sum or a product over all of them is real."""
    if not _matrices(claim, *facts):
        return ""
    hypotheses = with_needs(facts, claim)
    mapped = SPECTRAL_MAPPING.apply(Sequent.of(claim.map(unfold), ())) if _starts_by_mapping(proof) else None
    for matrix in _matrices(mapped[0].goal if mapped else claim, *facts):
        if not is_ensured(symmetric(matrix), hypotheses):
            shown = unicode(matrix)
            return (
                f"Complex eigenvalues are outside the notation, and {shown} is not known to be symmetric. "
                f'Give "{shown} symmetric", or use its singular values.'
            )
    return ""


def _starts_by_mapping(proof: Proof | Failure) -> bool:
    """Any other proof takes each eigenvalue for a real number."""
    outline = proof.outline if isinstance(proof, Proof) else None
    if isinstance(outline, Reformulated) and outline.rule is UNFOLD:
        outline = outline.parts[0]
    return isinstance(outline, Reformulated) and outline.rule is SPECTRAL_MAPPING


def _matrices(*statements: Statement) -> list[Term]:
    return list(dict.fromkeys(node.args[0] for each in statements for node in each.walk() if node.op in OF_SYMMETRIC))
