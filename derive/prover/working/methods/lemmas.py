"""Equations that a reader would note down before starting. Each is worked and shown only if a line cites it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from derive import operators as ops
from derive.operators import inverses, logarithms
from derive.prover.products import Scale
from derive.prover.search.inferences import Applied, Inference, in_order
from derive.prover.simplify import simplified
from derive.prover.working.bookkeeping.forms import equates_values, product_of, tidied, times
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known, Row, Rows, Why
from derive.prover.working.methods.certificates import Guide, guides
from derive.rules import definiteness
from derive.rules.table import RULES
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.existence import constant_value
from derive.terms.rule import Rule
from derive.terms.statement import equal

SIMPLIFYING = 40_000  # the budget for guessing a formula


def lemmas(desk: Desk, goal: Statement) -> list[Known]:
    names = (x for x in goal.walk() if x.op is Op.NAMED and not x.args[1:] and x not in desk.shut)
    found = [*_two_sided(desk), *filter(None, (solving(desk, name) for name in names)), *_roots(desk, goal)]
    found += [*_derivatives(desk, goal), *_inferred(desk, goal)]
    return [known for known in found if known.statement not in desk.stated]


def _two_sided(desk: Desk) -> Iterator[Known]:
    """AB = I gives BA = I, for square matrices, and so each is the other's inverse."""
    for known in desk.equations:
        left, one = known.statement.sides
        scale, word = product_of(left)
        if one.op is Op.IDENTITY and len(word) == 2 and word[0].shape.is_square and not known.work:
            why = Why(("a one-sided inverse of a square matrix is two-sided; ", *known.cited))
            yield desk.in_one_line(equal(times(*word[::-1], scale=scale), one), why)
            yield desk.in_one_line(equal(ops.inverse(word[1]), times(word[0], scale=scale)), why)


def solving(desk: Desk, name: Term) -> Known | None:
    """A name x = M⁻¹c solves Mx = c, where M⁻¹ may have a name too. So do K = CM⁻¹, and a number s = r/n."""
    scale, word = product_of(name.args[0] if name.op is Op.NAMED else name)
    datum = Scale(powers=tuple((atom, k) for atom, k in scale.powers if atom.args and k > 0))
    if name.is_scalar and len(datum.powers) == 1 < len(scale.powers):
        factor = times((datum / scale).term())
        solved = equal(times(datum.term()), times(factor, name))
    elif word[1:] and unfold(word[0]).op is ops.inverse:
        solved = equal(times(factor := tidied(ops.inverse(word[0])), name), times(*word[1:], scale=scale))
    elif word[1:] and word[-1].op is ops.inverse:
        solved = equal(times(name, factor := word[-1].args[0]), times(*word[:-1], scale=scale))
    else:
        return None
    return desk.in_one_line(solved, Why(("multiply the formula for ", name, " by ", factor)))


def _roots(desk: Desk, goal: Statement) -> Iterator[Known]:
    powers = (x for x in goal.walk() if x.op is ops.power and not x.is_scalar)
    for matrix in dict.fromkeys(x.args[0] for x in powers if constant_value(x.args[1]) in (0.5, -0.5)):
        why = Why.of("a square root squares to its argument")
        yield desk.in_one_line(equal(matrix, build.mul(ops.sqrt(matrix), ops.sqrt(matrix))), why)


def _derivatives(desk: Desk, goal: Statement) -> Iterator[Known]:
    """A formula for each derivative within the goal, or within what is given."""
    stated = {side for known in desk.equations if known.number or known.work for side in known.statement.sides}
    within = (x for each in (goal, *desk.hypotheses) for x in each.walk() if x.op is Op.DERIVATIVE)
    for node in dict.fromkeys(
        x for x in within if x not in {*stated, *(s for g in desk.goals if g == equal(*g.sides) for s in g.sides)}
    ):
        if formula := simplified(node, desk.hypotheses, SIMPLIFYING):
            yield desk.lemma(equal(node, formula))


def _inferred(desk: Desk, goal: Statement) -> Iterator[Known]:
    """Those that a rule draws from other equations or from orders, as Xv = 0 from ‖Xv‖² = 0."""
    is_used = any(_draws_an_equation(rule) for rule in RULES.values() if rule.name in desk.rules)
    for guide in islice(guides(desk, goal), int(is_used and goal.relation is Relation.EQUAL and not desk.goals[1:])):
        for step in in_order(guide.last):
            if isinstance(step, Applied) and _draws_an_equation(step.rule):
                yield Known(guide.statement(step), work=partial(_drawn, guide, step))


def _draws_an_equation(rule: Rule) -> bool:
    """But for equal logarithms, which are compared in view."""
    is_drawn = any(map(equates_values, rule.needs)) or rule is definiteness.SQUEEZE
    return equates_values(rule.gives) and rule is not logarithms.LOGS_EQUAL and is_drawn


def _drawn(guide: Guide, step: Applied) -> Rows | None:
    desk, statement = guide.desk, guide.statement(step)
    if step.rule is not inverses.GRAM_ZERO or type(step.premises[1]) is not Inference:
        return desk.checked((Row(statement, Why(guide.by_rule(step))),))
    B = statement.left
    square = ops.squared_norm(B) if B.shape.cols == ONE else build.mul(build.transpose(B), B)
    rows = desk.work(equal(square, build.zero(square.shape)))
    why = Why.of("only 0 has length 0" if square.is_scalar else "BᵀB = 0 only for B = 0")
    return rows and desk.checked((*rows, Row(statement, why)))
