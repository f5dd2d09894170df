"""Hypotheses also say what is random and where a variable ranges, so a theorem cannot be used just anywhere."""

from collections.abc import Sequence

from derive.rules.moments import laws
from derive.terms import Op, Relation, Statement
from derive.terms.chance import MOMENTS, varying
from derive.terms.optimum import Optimum


def carries_over(lemma: Statement, there: Sequence[Statement], claim: Statement, here: Sequence[Statement]) -> bool:
    """Whether the lemma means here what it meant there, and as a hypothesis changes the meaning of nothing."""
    random = laws(here)
    if (_is_about_chance(lemma) and laws(there) != random) or _gives_a_law(lemma, here):
        return False
    is_about_noise = lemma.relation is Relation.EQUAL and any(random.keys() & varying(side) for side in lemma.sides)
    if is_about_noise and _is_about_chance(claim):
        return False
    if any(set(optimum.bounds(there)) != set(optimum.bounds(here)) for optimum in _optima(lemma)):
        return False
    return not any(optimum.bounds([lemma]) for optimum in _optima(claim, *here))


def _gives_a_law(lemma: Statement, here: Sequence[Statement]) -> bool:
    return any(law.mean for law in laws([lemma]).values()) or laws([*here, lemma]).keys() != laws(here).keys()


def _is_about_chance(statement: Statement) -> bool:
    return any(node.op in (*MOMENTS, Op.NORMAL) for node in statement.walk())


def _optima(*statements: Statement) -> list[Optimum]:
    return [Optimum.of(node) for statement in statements for node in statement.walk() if node.op is Op.OPTIMUM]
