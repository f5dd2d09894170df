"""A guess at a short form of a term. It is only a proposal: whoever uses it proves that it is equal."""

from collections.abc import Sequence

from derive.kernel.algebra import Algebra, OutOfBudget
from derive.kernel.normal_form import Reader, Unreadable, symmetric_symbols
from derive.proof.attempt import REFORMULATIONS
from derive.proof.spelling import Speller
from derive.proof.tactics.strategy import remainder
from derive.rules.rule import Sequent
from derive.search.completion import Contradiction
from derive.terms import Statement, Term, build
from derive.terms.statement import equal


def simplified(term: Term, hypotheses: Sequence[Statement], budget: int) -> Term | None:
    written = equal(term, build.zero(term.shape))
    sequent = Sequent.of(written, hypotheses)
    for rule in REFORMULATIONS:
        sequent = (rule.apply(sequent) or [sequent])[0]
    algebra = Algebra(symmetric_symbols(sequent.hypotheses), budget)
    try:
        value = remainder(sequent, Reader(algebra))
        return Speller(algebra, [written, *hypotheses]).expanded(value) if value.shape == term.shape else None
    except (Unreadable, OutOfBudget, Contradiction):
        return None
