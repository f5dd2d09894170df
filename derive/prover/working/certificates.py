"""What the kernel's own proof of a statement says, spelled in the claim's terms. It guides the working."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.polynomial import Polynomial
from derive.operators import inverses
from derive.operators.logarithms import LOGS_EQUAL
from derive.operators.symbols import at_least
from derive.prover.search.inferences import Applied, Cases, Combined, Derived, Given, Inference, Summed, in_order
from derive.prover.spelling import Speller
from derive.prover.working.desk import Desk
from derive.prover.working.forms import everywhere, negated, shown_in, tidied
from derive.prover.working.laws import plain, said
from derive.prover.working.lines import Known, Row, Rows, Why, Words, joined
from derive.rules import definiteness
from derive.rules.table import RULES, laws_of
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.rule import Rule
from derive.terms.statement import equal, nonnegative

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
        if isinstance(step, Summed):
            givens = (each.statement.map(self.shown) for each in in_order(step) if isinstance(each, Given))
            return list(map(self.desk.given, givens))
        if isinstance(step, Combined) and step.base:
            return self.grounds(step.sources[-1])
        if type(step) is Inference or (isinstance(step, Applied) and _is_plain(step)):
            return [known for source in step.sources for known in self.grounds(source)]
        stated = step.statement.map(self.shown) if isinstance(step, Given) else self.statement(step)
        is_evident = isinstance(step, Given) and (stated in self.desk.hypotheses or self.desk.proof(stated, ()))
        return [self.desk.given(stated) if is_evident else self.desk.lemma(stated)]

    def by_rule(self, step: Applied) -> Words:
        cited = dict.fromkeys(known for premise in step.premises if premise.value for known in self.grounds(premise))
        return because([(said(step.rule),)], cited)


def _is_plain(step: Applied) -> bool:
    return step.rule in (*_PLAIN, *definiteness.MULTIPLE) or (step.value.is_scalar and step.rule in _PLAIN_OF_NUMBERS)


def because(rules: Sequence[Words], cited: Iterable[Known]) -> Words:
    """The rules; then what is given, and then "by (2) and (3)"."""
    groups = {
        lead: [(known,) for known in cited if known.cited[0] == lead]
        for cited in [list(cited)]
        for lead in ("since ", "by ")
    }
    leads = {"since ": "" if any(rules) else "since ", "by ": "by "}
    return joined([*rules, *((leads[lead], *joined(group, " and ")) for lead, group in groups.items() if group)])


_PLAIN_OF_NUMBERS: set[Rule] = {
    *(*definiteness.SUM, *definiteness.GRAM, *definiteness.MULTIPLE, *definiteness.TRACE),
    *(*laws_of(ops.pinv), *definiteness.COMMUTING),
    *(definiteness.STRENGTHEN, inverses.DEFINITE, inverses.RIGHT_FACTOR),
}


def guides(desk: Desk, goal: Statement) -> Iterator[Guide]:
    """With every name shut, then with the functions written out, and then with all of them."""

    def calls_opened(term: Term) -> Term:
        return everywhere(term, lambda x: calls_opened(x.args[0]) if x.op is Op.NAMED and x.args[1:] else None)

    stated = tuple(each for each in desk.stated if all(side.op not in (Op.OPTIMUM, Op.TUPLE) for side in each.sides))
    symmetries = desk.values.symmetric.values()
    plain_facts = tuple(
        x for x in stated if x.relation is not Relation.EQUAL or x.left.op is ops.rank or x in symmetries
    )
    close, tried = desk.values.closed, set()
    opened = goal.map(calls_opened)
    bounds = [x for x in dict.fromkeys(y for side in opened.sides for y in shown_in(side)) if x.op is ops.absolute]

    def without_bars(term: Term) -> Term:
        return close(everywhere(calls_opened(term), lambda x: _unbarred(desk, x) if x in bounds else None))

    for change in (close, without_bars, lambda term: close(calls_opened(term)), lambda term: term):
        more = [at_least(x, side) for x in bounds for side in (x.args[0], negated(x.args[0]))] * (
            change is without_bars
        )
        claim = goal.map(change)
        for offered in dict.fromkeys([plain_facts, stated]) if claim not in tried else ():
            hypotheses = tuple(each.map(change) for each in (*offered, *more))
            if proof := desk.guess(claim, hypotheses, _BUDGET):
                outline = proof.outline
                while not isinstance(outline, Derived):
                    outline = outline.parts[0]
                yield Guide(desk, outline.step, Speller(outline.algebra, [claim, *hypotheses, outline.sequent.goal]))
                break
        tried.add(claim)


def _unbarred(desk: Desk, bars: Term) -> Term:
    """|t| as t or −t where its sign is known, and else as a letter, so that the proof need not split into cases."""
    sides = (bars.args[0], negated(bars.args[0]))
    return next((side for side in sides if desk.holds(nonnegative(side))), None) or desk.values.stand_in(bars, bars)


def by_a_rule(desk: Desk, goal: Statement) -> Rows | None:
    """The goal as the conclusion of one named rule."""
    if goal.left.op is ops.rank and unfold(goal.left.args[0]).op is ops.inverse:
        return desk.checked((Row(goal, Why.of("an inverse is invertible")),))
    for guide in guides(desk, goal):
        step = guide.last
        while isinstance(step, Combined) and step.base:
            step = step.base
        says = (
            guide.by_rule(step)
            if isinstance(step, Applied) and not _is_plain(step)
            else because((), guide.grounds(step))
        )
        if rows := desk.checked((Row(goal, Why(says or ("by arithmetic",))),)):
            return rows
    return None


def inferred_equations(desk: Desk, goal: Statement) -> Iterator[Known]:
    """Those that a rule draws from other equations or from orders, as Xv = 0 from ‖Xv‖² = 0."""
    if any(_draws_an_equation(rule) for rule in RULES.values() if rule.name in desk.rules):
        for guide in islice(guides(desk, goal), 1):
            steps = (step for step in in_order(guide.last) if isinstance(step, Applied))
            for step in (step for step in steps if _draws_an_equation(step.rule)):
                yield Known(guide.statement(step), work=partial(_inferred, guide, step))


def _draws_an_equation(rule: Rule) -> bool:
    """But for equal logarithms, which are compared in view."""
    has_equations = any(need.relation is Relation.EQUAL and need.left.op is not ops.rank for need in rule.needs)
    is_equation = rule.gives.relation is Relation.EQUAL and rule.gives.left.op is not ops.rank
    return is_equation and rule is not LOGS_EQUAL and (has_equations or rule is definiteness.SQUEEZE)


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
