"""What the kernel's own proof of a statement says, spelled in the claim's terms. It guides the working."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.polynomial import Polynomial
from derive.operators import inverses
from derive.prover.search.inferences import Applied, Cases, Combined, Derived, Given, Inference, Summed, in_order
from derive.prover.spelling import Speller
from derive.prover.working.desk import Desk
from derive.prover.working.forms import everywhere, tidied
from derive.prover.working.laws import plain, said
from derive.prover.working.lines import Known, Row, Rows, Why, Words, joined
from derive.rules import definiteness
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.rule import Rule
from derive.terms.statement import equal

_BUDGET = 120_000
# A reader takes these for granted, and wants only what they start from.
_PLAIN = {
    *(definiteness.WEAKEN, definiteness.SIZE, definiteness.PI_POSITIVE, inverses.MULTIPLE, inverses.PRODUCT),
    *(inverses.SCALAR_FACTOR, inverses.SQUARE),
}


class Guide(NamedTuple):
    desk: Desk
    last: Inference
    speller: Speller

    def term(self, value: Polynomial) -> Term:
        return self.shown(self.speller(value))

    def shown(self, term: Term) -> Term:
        return self.desk.values.reopened(plain(term))

    def statement(self, step: Inference) -> Statement:
        if isinstance(step, Given) and not step.indices:
            return step.statement.map(self.shown)
        spelled = self.speller.conclusion(step) if isinstance(step, Applied) else self.speller.fact(step.fact)
        return spelled.map(lambda side: tidied(self.shown(side)))

    @property
    def has_cases(self) -> bool:
        return any(isinstance(step, Cases) for step in in_order(self.last))

    def grounds(self, step: Inference) -> list[Known]:
        """What to cite for a premise: the hypotheses, where they plainly give it, or else a lemma."""
        if isinstance(step, Summed) or (isinstance(step, Combined) and step.base):
            return self.grounds(step.sources[-1])
        if type(step) is Inference or (isinstance(step, Applied) and _is_plain(step)):
            return [known for source in step.sources for known in self.grounds(source)]
        stated = step.statement.map(self.shown) if isinstance(step, Given) else self.statement(step)
        return [self.desk.lemma(stated)] if not isinstance(step, Given) or stated not in self.desk.hypotheses else [self.desk.given(stated)]

    def by_rule(self, step: Applied) -> Words:
        cited = dict.fromkeys(known for premise in step.premises for known in self.grounds(premise))
        return because([(said(step.rule),)], cited)


def _is_plain(step: Applied) -> bool:
    return step.rule in _PLAIN or (step.value.is_scalar and step.rule in _PLAIN_OF_NUMBERS)


def because(rules: Sequence[Words], cited: Iterable[Known]) -> Words:
    """The rules; then what is given, and then "by (2) and (3)"."""
    groups = {lead: [(known,) for known in cited if known.cited[0] == lead] for cited in [list(cited)] for lead in ("since ", "by ")}
    leads = {"since ": "" if any(rules) else "since ", "by ": "by "}
    return joined([*rules, *((leads[lead], *joined(group, " and ")) for lead, group in groups.items() if group)])


_PLAIN_OF_NUMBERS: set[Rule] = {
    *(*definiteness.SUM, *definiteness.GRAM, *definiteness.MULTIPLE, *definiteness.TRACE),
    *(definiteness.STRENGTHEN, inverses.DEFINITE, inverses.RIGHT_FACTOR),
}


def guides(desk: Desk, goal: Statement) -> Iterator[Guide]:
    """With every name shut, then with the functions written out, and then with all of them."""

    def calls_opened(term: Term) -> Term:
        return everywhere(term, lambda x: calls_opened(x.args[0]) if x.op is Op.NAMED and x.args[1:] else None)

    stated = [*desk.hypotheses, *(known.statement for known in desk.known)]
    stated = [each for each in stated if all(side.op not in (Op.OPTIMUM, Op.TUPLE) for side in each.sides)]
    close, tried = desk.values.closed, set()
    for change in (close, lambda term: close(calls_opened(term)), lambda term: term):
        claim, hypotheses = goal.map(change), tuple(each.map(change) for each in stated)
        if claim not in tried and (proof := desk.proof(claim, hypotheses, _BUDGET)):
            outline = proof.outline
            while not isinstance(outline, Derived):
                outline = outline.parts[0]
            yield Guide(desk, outline.step, Speller(outline.algebra, [claim, *hypotheses, outline.sequent.goal]))
        tried.add(claim)


def by_a_rule(desk: Desk, goal: Statement) -> Rows | None:
    """The goal as the conclusion of one named rule."""
    if goal.left.op is ops.rank and unfold(goal.left.args[0]).op is ops.inverse:
        return desk.checked((Row(goal, Why.of("an inverse is invertible")),))
    for guide in guides(desk, goal):
        step = guide.last
        while isinstance(step, Combined) and step.base:
            step = step.base
        says = guide.by_rule(step) if isinstance(step, Applied) and not _is_plain(step) else because((), guide.grounds(step))
        if rows := desk.checked((Row(goal, Why(says or ("by arithmetic",))),)):
            return rows
    return None


def inferred_equations(guide: Guide) -> Iterator[Known]:
    """Those that a rule draws from other equations or from orders, as Xv = 0 from ‖Xv‖² = 0."""
    for step in (step for step in in_order(guide.last) if isinstance(step, Applied)):
        is_drawn = any(need.relation is Relation.EQUAL and need.left.op is not ops.rank for need in step.rule.needs)
        if step.rule.gives.relation is Relation.EQUAL and (is_drawn or step.rule is definiteness.SQUEEZE):
            yield Known(guide.statement(step), work=partial(_inferred, guide, step))


def _inferred(guide: Guide, step: Applied) -> Rows | None:
    statement, why = guide.statement(step), Why(guide.by_rule(step))
    if step.rule is inverses.GRAM_ZERO and type(step.premises[1]) is Inference:
        vanishing = statement.left
        is_vector = vanishing.shape.cols == ONE
        square = ops.squared_norm(vanishing) if is_vector else build.mul(build.transpose(vanishing), vanishing)
        rows = guide.desk.work(equal(square, build.zero(square.shape)))
        says = "only 0 has length 0" if is_vector else "BᵀB = 0 only for B = 0"
        return rows and guide.desk.checked((*rows, Row(statement, Why.of(says))))
    return guide.desk.checked((Row(statement, why),))


