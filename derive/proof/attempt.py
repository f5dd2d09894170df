"""One attempt at a proof: reformulate the claim, search for certificates, and have the kernel check them."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from derive.kernel.algebra import Algebra, OutOfBudget
from derive.kernel.certificate import Certificate, Reformulated, Reformulation, Sequent
from derive.kernel.check import Theorem, check
from derive.kernel.normal_form import Unreadable, symmetric_symbols
from derive.proof.tactics.strategy import derive
from derive.rules import expansions, optima, substitution, termwise
from derive.search.completion import Contradiction
from derive.terms import Statement

BUDGET = 220_000  # products of monomials in all

# Each is applied once, in this order, unless it is one of those that repeat.
REFORMULATIONS = (
    substitution.UNFOLD,
    substitution.ASSUMPTION,
    substitution.PARTS,
    optima.NAME_OPTIMUM,
    optima.SAME_OPTIMA,
    optima.GLOBAL_OPTIMUM,
    optima.USE_OPTIMA,
    substitution.ASSUMPTION,
    expansions.COVARIANCE,
    substitution.SUBSTITUTE,
    expansions.GAUSSIAN,
    expansions.DENSITY,
    expansions.PRODUCT,
    expansions.LOG_EXP,
    expansions.EVEN_NORM,
    expansions.DERIVATIVE,
    expansions.MOMENTS,
    expansions.DERIVATIVE,
)
_REPEATED = (substitution.SUBSTITUTE, optima.NAME_OPTIMUM)


class Proof(NamedTuple):
    theorem: Theorem
    certificate: Certificate
    hypotheses: Sequence[Statement]  # all that were on offer


class Failure(Enum):
    EXHAUSTED = "no proof found"
    BUDGET = "no proof found within the search limit"
    CONTRADICTION = "the hypotheses contradict one another"


class _Failed(Exception):
    pass


def attempt(claim: Statement, hypotheses: Sequence[Statement], budget: int = BUDGET) -> Proof | Failure:
    """Sums that are equal need not be so term by term, and that way gets only a short try."""
    if termwise.transcendental_sum(claim):
        rules = (substitution.UNFOLD, termwise.TERMWISE, *REFORMULATIONS)
        if isinstance(proof := _attempt(claim, hypotheses, budget // 4, rules), Proof):
            return proof
    return _attempt(claim, hypotheses, budget, REFORMULATIONS)


def _attempt(
    claim: Statement, hypotheses: Sequence[Statement], budget: int, rules: Sequence[Reformulation]
) -> Proof | Failure:
    algebras: list[Algebra] = []

    def certify(sequent: Sequent, stage: int) -> Certificate:
        for position, rule in enumerate(rules[stage:], stage):
            if parts := rule.apply(sequent):
                return Reformulated(rule, [certify(part, position + (rule not in _REPEATED)) for part in parts])
        algebras.append(Algebra(symmetric_symbols(sequent.hypotheses), algebras[-1].budget if algebras else budget))
        if not (found := derive(sequent, algebras[-1])):
            raise _Failed
        return found

    try:
        certificate = certify(Sequent.of(claim, hypotheses), 0)
    except (_Failed, Unreadable):
        return Failure.EXHAUSTED
    except (OutOfBudget, RecursionError):
        return Failure.BUDGET
    except Contradiction:
        return Failure.CONTRADICTION
    for algebra in algebras:
        algebra.budget = 10 * budget  # checking costs less than the search did
    return Proof(check(claim, hypotheses, certificate), certificate, hypotheses)
