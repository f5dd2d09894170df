"""The working of an inequality between moments that is one of the classical bounds."""

from derive import operators as ops
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Row, Rows, Why, rows_of
from derive.prover.working.moves.chains import chain_between
from derive.rules.moments import paired
from derive.terms import ONE, Op, Relation, Statement, build
from derive.terms.chance import MOMENTS

_SEMIDEFINITE = Why.of("a covariance is the mean of a square, and so never negative")


def moment_bound(desk: Desk, goal: Statement) -> Rows | None:
    larger, smaller = (upright := goal.oriented()).sides
    if upright.relation is not Relation.AT_LEAST or not (moments := [x for x in goal.walk() if x.op in MOMENTS]):
        return None
    if larger.op is Op.COVARIANCE and smaller == build.zero(smaller.shape):
        return desk.checked((Row(goal, _SEMIDEFINITE),))
    pair = paired(smaller.args[0]) if smaller.op is ops.power else ()
    if pair and larger.op is Op.MUL and [paired(each) for each in larger.args] == [(u, u) for u in pair]:
        return desk.checked((Row(goal, Why.of("the Cauchy–Schwarz inequality")),))
    inside = larger.args[0] if larger.op is Op.EXPECTATION else larger
    if inside != larger and len(inside.args) == 1 and smaller == inside.with_args(build.expectation(*inside.args)):
        return desk.checked((Row(goal, Why.of("Jensen's inequality")),))
    gap, zero = build.sub(larger, smaller), build.zero(larger.shape)
    for u in dict.fromkeys(x.args[0] for x in moments if x.op is Op.EXPECTATION and not x.args[0].args):
        spread = build.covariance(u) if u.shape.cols == ONE else zero
        if spread != zero and spread.shape == gap.shape and (chain := chain_between(desk, gap, spread)):
            rows = rows_of([*chain, Link(zero, _SEMIDEFINITE, Relation.AT_LEAST)])
            return desk.checked((*rows, Row(goal, Why.of("move terms across"))))
    return None
