"""Why a claim about chance is undecided, where that is plain from its form, and what to write in its place."""

from collections.abc import Sequence

from derive.notation import unicode
from derive.rules.moments import laws
from derive.terms import Op, Relation, Statement
from derive.terms.binding import bound_by
from derive.terms.chance import MOMENTS, has_moments
from derive.terms.existence import mentions


def about_chance(claim: Statement, facts: Sequence[Statement], *, has_a_value: bool) -> str:
    nodes = list(claim.walk())
    if claim.relation is Relation.DISTRIBUTED or has_moments(*claim.sides):
        if not laws(facts) and all(fact.relation is not Relation.DISTRIBUTED for fact in facts):
            return "Say which symbols are random, as in x ~ N(μ, Σ), or x is random."
        stated = [fact for fact in facts if fact.relation is Relation.DISTRIBUTED or fact.left.op in MOMENTS]
        moving = (x for node in nodes if node.op is Op.DERIVATIVE and has_moments(node) for x in bound_by(node))
        for x in (x for x in moving if any(mentions(fact, x) for fact in stated) and not has_a_value):
            moves = "If so, write the law under the mean, as in E_{x ~ N(μ, Σ)}[f]; if not, rename the variable."
            return f"Does a distribution change with {unicode(x)}? {moves}"
    if not has_a_value and any(node.op is Op.INTEGRAL for node in nodes):
        return "Only convergent integrals of a polynomial times the exponential of a quadratic are decided."
    return ""
