"""One attempt at a proof: reformulate the claim, search for certificates, and have the kernel check them."""

from collections.abc import Sequence
from enum import Enum
from functools import partial
from typing import NamedTuple

from derive.kernel.algebra import Algebra
from derive.kernel.check import Rejected, Theorem, check
from derive.kernel.letters import OutOfBudget
from derive.kernel.normal_form import NoNormalForm, symmetric_symbols
from derive.prover import routes
from derive.prover.allowance import Allowance
from derive.prover.search.certificate import Certificate, certificate_of
from derive.prover.search.completion import Contradiction
from derive.prover.search.inferences import Outline, Reformulated
from derive.prover.tactics.strategy import derive
from derive.rules import convexity, expansions, exponents, optima, randomness, substitution
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import Statement
from derive.terms.quota import Quota, TooManyTerms, within

BUDGET = 220_000  # products of monomials in all
_MOST_TERMS = 40_000  # that the reformulations may make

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
    randomness.WHOLE_VECTORS,
    randomness.COVARIANCE,
    substitution.SUBSTITUTE,
    randomness.GAUSSIAN,
    expansions.DENSITY,
    expansions.PRODUCT,
    expansions.LOG_EXP,
    expansions.EVEN_NORM,
    expansions.DERIVATIVE,
    randomness.MOMENTS,
    randomness.INTEGRAL,
    expansions.DERIVATIVE,
    exponents.EXPONENTS,
)
_REPEATED = (substitution.SUBSTITUTE, optima.NAME_OPTIMUM, randomness.WHOLE_VECTORS, convexity.EACH_SUMMAND)


class Proof(NamedTuple):
    theorem: Theorem
    certificate: Certificate  # what the kernel checked
    outline: Outline  # the same as the search found it, to be put in words
    lemmas: Sequence[Theorem]

    @property
    def hypotheses(self) -> tuple[Statement, ...]:
        """All that were on offer."""
        return (*self.theorem.context, *(lemma.claim for lemma in self.lemmas))


class Lemmas(NamedTuple):
    """Earlier theorems, and the theorems that what they need holds here."""

    theorems: Sequence[Theorem] = ()
    grounds: Sequence[Theorem] = ()


class Failure(Enum):
    EXHAUSTED = "no proof found"
    BUDGET = "no proof found within the search limit"
    REJECTED = "the kernel rejected the proof that was found"
    CONTRADICTION = "the hypotheses contradict one another"


class _Failed(Exception):
    pass


def attempt(
    claim: Statement,
    hypotheses: Sequence[Statement],
    budget: int = BUDGET,
    lemmas: Lemmas | None = None,
    allowance: Allowance | None = None,
) -> Proof | Failure:
    once = partial(_attempt, claim, hypotheses, lemmas or Lemmas(), allowance or Allowance())
    for route, parts in routes.shortcuts(claim, hypotheses, REFORMULATIONS):
        if isinstance(proof := once(budget // parts, route), Proof):
            return proof
    proof = once(budget, REFORMULATIONS)
    if proof is Failure.EXHAUSTED and exponents.may_apply(claim):  # the parts of equal exponents need not be equal
        return once(budget // 2, [rule for rule in REFORMULATIONS if rule is not exponents.EXPONENTS])
    return proof


def _attempt(
    claim: Statement,
    hypotheses: Sequence[Statement],
    lemmas: Lemmas,
    allowance: Allowance,
    budget: int,
    rules: Sequence[Reformulation],
) -> Proof | Failure:
    algebras: list[Algebra] = []
    quota = Quota(_MOST_TERMS)

    def search(sequent: Sequent, stage: int) -> Outline:
        for position, rule in enumerate(rules[stage:], stage):
            with within(quota):
                parts = rule.apply(sequent)
            if parts:
                return Reformulated(rule, [search(part, position + (rule not in _REPEATED)) for part in parts])
        algebras.append(Algebra(symmetric_symbols(sequent.hypotheses), algebras[-1].budget if algebras else budget))
        if not (found := derive(sequent, algebras[-1])):
            raise _Failed
        return found

    try:
        outline = search(Sequent.of(claim, (*hypotheses, *(lemma.claim for lemma in lemmas.theorems))), 0)
        try:
            theorem = check(claim, hypotheses, certificate := certificate_of(outline), *lemmas)
        except Rejected:  # the form of a sum may turn on the order of letters that it no longer shows
            theorem = check(claim, hypotheses, certificate := certificate_of(outline, is_full=True), *lemmas)
    except Rejected:
        return Failure.REJECTED
    except (_Failed, NoNormalForm):
        return Failure.EXHAUSTED
    except (OutOfBudget, TooManyTerms, RecursionError):
        return Failure.BUDGET
    except Contradiction:
        return Failure.CONTRADICTION
    finally:
        allowance.left -= 4 * (_MOST_TERMS - quota.left)
        allowance.left -= budget - max(algebras[-1].budget, 0) if algebras else 0
    for algebra in algebras:
        algebra.budget = 10 * budget  # for putting the proof in words
    return Proof(theorem, certificate, outline, lemmas.theorems)
