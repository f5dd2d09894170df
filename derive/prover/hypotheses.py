"""What a proof may assume: the facts, and that all that was written exists."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from derive import operators as ops
from derive.kernel.check import Theorem
from derive.operators.inverses import full_column_rank
from derive.prover.attempt import Lemmas, Proof, attempt
from derive.rules.context import carries_over
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.existence import conditions, constant_value, symbols_in
from derive.terms.optimum import optimum_claim

_KEEP_ZERO = (Op.NAMED, Op.NEG, Op.TRANSPOSE, Op.ENTRY, Op.ROW, ops.rank, ops.det, ops.trace, ops.norm)
_CONDITION_BUDGET = 20_000
_MOST_SEARCHED = 12  # of the needs of one claim; the rest are listed as conditions unless they are given


def needs(statement: Statement) -> list[Statement]:
    """What must exist for the statement to mean something. That includes the objective at a claimed optimum."""
    found = conditions(*statement.sides)
    if claim := optimum_claim(statement):
        problem, point = claim
        found += [need.map(problem.at(point)) for need in problem.existence]
    # An eigenvalue needs a symmetric matrix, but that is for `symmetry.py` to show.
    return [need for need in dict.fromkeys(found) if need.right != build.transpose(need.left)]


def with_needs(facts: Sequence[Statement], *claims: Statement) -> tuple[Statement, ...]:
    return tuple(dict.fromkeys([*facts, *(need for statement in (*facts, *claims) for need in needs(statement))]))


def is_ensured(condition: Statement, hypotheses: tuple[Statement, ...]) -> bool:
    if condition in hypotheses:
        return True
    return not _fails_at_zero(condition, hypotheses) and ground(condition, hypotheses) is not None


def _fails_at_zero(condition: Statement, hypotheses: tuple[Statement, ...]) -> bool:
    """XᵀWX need not be invertible if nothing is given of X, since X may be 0. That spares a search."""
    left, right = condition.sides
    is_strict = condition.relation in (Relation.UNEQUAL, Relation.GREATER) and right == build.zero(right.shape)
    given = {*symbols_in(*hypotheses)}

    @cache
    def vanishes(term: Term) -> bool:
        if term.op in (Op.ADD, Op.MUL):
            return (all if term.op is Op.ADD else any)(map(vanishes, term.args))
        keeps_zero = term.op in _KEEP_ZERO or (term.op is ops.power and (constant_value(term.args[1]) or 0) > 0)
        return vanishes(term.args[0]) if keeps_zero else term.op is Op.SYMBOL and term not in given

    return (is_strict or (left.op is ops.rank and condition == full_column_rank(*left.args))) and vanishes(left)


@lru_cache(maxsize=4096)
def ground(condition: Statement, hypotheses: tuple[Statement, ...]) -> Theorem | None:
    """The theorem that the hypotheses ensure the condition, if a short search finds one."""
    proof = attempt(condition, hypotheses, _CONDITION_BUDGET)
    return proof.theorem if isinstance(proof, Proof) else None


def open_conditions(claim: Statement, facts: Sequence[Statement]) -> tuple[Statement, ...]:
    """Those of the claim's needs that neither the facts nor the earlier ones ensure."""
    known, found = with_needs(facts), list[Statement]()
    for place, need in enumerate(needs(claim)):
        if not (is_ensured(need, (*known, *found)) if place < _MOST_SEARCHED else need in known):
            found.append(need)
    return tuple(found)


def usable(
    lemmas: Sequence[Theorem], claim: Statement, hypotheses: tuple[Statement, ...], also: Iterable[Term] = ()
) -> Lemmas:
    """Those that hold here, and speak only of the symbols here and `also` of those."""
    known = {*symbols_in(claim, *hypotheses), *also}
    found = {
        lemma.claim: lemma
        for lemma in lemmas
        if lemma.claim not in hypotheses and known.issuperset(symbols_in(lemma.claim))
        if carries_over(lemma.claim, lemma.context, claim, hypotheses)
        if all(is_ensured(each, hypotheses) for each in (*premises(lemma), *needs(lemma.claim)))
    }
    needed = dict.fromkeys(each for lemma in found.values() for each in premises(lemma) if each not in hypotheses)
    return Lemmas(list(found.values()), [theorem for each in needed if (theorem := ground(each, hypotheses))])


def premises(theorem: Theorem) -> tuple[Statement, ...]:
    return tuple(hypothesis for hypothesis in theorem.context if hypothesis in theorem.hypotheses)
