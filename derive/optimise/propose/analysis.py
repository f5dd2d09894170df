"""Everything proposed for one optimisation problem, worked out when it is first needed."""

from collections.abc import Sequence

from derive.notation import unicode
from derive.optimise.propose.curvature import Curvature, curvature_of
from derive.optimise.propose.expander import Expander, involves
from derive.optimise.propose.gradients import degree
from derive.optimise.propose.likelihood import Variance, scale_unknowns
from derive.optimise.propose.quadratic import Namer, Quadratic
from derive.optimise.propose.squares import summands
from derive.terms import InputError, Relation, Statement, Term
from derive.terms.existence import mentions
from derive.terms.statement import positive


class Analysis:
    """The objective is free of index sums and densities. One unknown may be a variance; the rest are quadratic."""

    def __init__(
        self,
        objective: Term,
        sign: int,
        unknowns: Sequence[Term],
        constraints: Sequence[Statement],
        facts: Sequence[Statement],
        name: Namer,
    ) -> None:
        scales = scale_unknowns(objective, unknowns)
        if len(scales) > 1:
            names = " and ".join(map(unicode, scales))
            raise InputError(f"there is no closed form for two unknown variances, {names}", objective.span)
        others = [unknown for unknown in unknowns if unknown not in scales]
        self.algebra = Expander(facts, others)
        _check_free(facts, constraints, others, scales)
        self.quadratic = Quadratic(self.algebra, objective, sign, others, constraints, name) if others else None
        self.variance = Variance(self.algebra, objective, sign, scales[0]) if scales else None
        if self.quadratic and scales:
            _check_separate(self.quadratic, scales[0])
        self.curvature: Curvature | None = curvature_of(self.quadratic) if self.quadratic else None


def _check_free(
    facts: Sequence[Statement], constraints: Sequence[Statement], others: Sequence[Term], scales: Sequence[Term]
) -> None:
    """A hypothesis on an unknown would restrict it, and the stationary point might then be out of bounds."""
    domain = [positive(scale) for scale in scales]
    for fact in (*facts, *constraints):
        bound = [u for u in (*scales, *(others if fact in facts else ())) if mentions(fact, u)]
        if bound and fact.relation is not Relation.DISTRIBUTED and not Expander(domain).holds(fact):
            hint = "state a linear equation as a constraint, or a definition with :=; inequalities are not supported"
            raise InputError(f"{unicode(fact)} restricts the unknown {unicode(bound[0])}: {hint}", fact.left.span)


def _check_separate(quadratic: Quadratic, scale: Term) -> None:
    """The other unknowns must not depend on the variance, or there is no closed form."""
    factors = [factor for row in quadratic.rows for product in row.products for factor in product.factors]
    if any(involves(factor, [scale]) for factor in factors):
        parts = [part for _, part in summands(quadratic.objective, quadratic.unknowns)]
        varying = [part for part in parts if degree(part, quadratic.unknowns)]
        culprit = next((part for part in varying if not involves(part, [scale])), varying[-1])
        why = f"{unicode(culprit)} does not scale with {unicode(scale)} as the other terms do"
        raise InputError(f"there is no closed form: {why}, so each unknown depends on the other", culprit.span)
