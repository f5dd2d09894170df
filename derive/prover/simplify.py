"""A guess at a short form of a term. It is only a proposal: whoever uses it proves that it is equal."""

from collections.abc import Sequence

from derive.kernel.algebra import Algebra
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import NoNormalForm, Normaliser, symmetric_symbols
from derive.prover.attempt import REFORMULATIONS
from derive.prover.search.completion import Contradiction
from derive.prover.spelling import Speller
from derive.prover.tactics.strategy import remainder
from derive.rules.sequent import Sequent
from derive.terms import Statement, Term, build
from derive.terms.statement import equal


def simplified(term: Term, hypotheses: Sequence[Statement], budget: int) -> Term | None:
    written = equal(term, build.zero(term.shape))
    sequent = Sequent.of(written, hypotheses)
    for rule in REFORMULATIONS:
        sequent = (rule.apply(sequent) or [sequent])[0]
    algebra = Algebra(symmetric_symbols(sequent.hypotheses), budget)
    try:
        value = remainder(sequent, Normaliser(algebra))
        return Speller(algebra, [written, *hypotheses]).expanded(value) if value.shape == term.shape else None
    except (NoNormalForm, OutOfBudget, Contradiction):
        return None
