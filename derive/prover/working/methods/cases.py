"""A claim about maxima, signs or absolute values, worked in each case apart."""

from collections.abc import Iterator, Sequence
from functools import partial

from derive import operators as ops
from derive.prover.products import Scale
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    minus,
    negated,
    product_of,
    shown_in,
    summands,
    times,
    total,
)
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known, Link, Row, Rows, Why, Words, headed, joined, rows_of
from derive.prover.working.moves import laws
from derive.terms import SCALAR, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, transform, unfold
from derive.terms.statement import equal

_MOST_CASES, _MOST_SPLITS = 6, 3
_OPPOSITE = {
    Relation.GREATER: Relation.AT_MOST,
    Relation.AT_MOST: Relation.GREATER,
    Relation.LESS: Relation.AT_LEAST,
    Relation.EQUAL: Relation.UNEQUAL,
}
Case = tuple[Statement, ...]


def by_cases(desk: Desk, goal: Statement) -> Rows | None:
    for kinds in (laws.IN_PIECES[:-1], laws.IN_PIECES):
        cases = list(_split(desk, goal, kinds, ()))
        if 1 < len(cases) <= _MOST_CASES and (rows := _worked(desk, goal, cases)):
            return rows
    return None


def _worked(desk: Desk, goal: Statement, cases: Sequence[Case]) -> Rows | None:
    rows: list[Row] = []
    for number, case in enumerate(cases, 1):
        if (found := _in_one_case(desk.assuming(case).within_a_case(), goal)) is None:
            return None
        heading: Words = (f"Case {number}: ", *joined([(each,) for each in case], " and "), ".")
        rows += headed(heading, found)
    return (*rows, Row(goal, Why.of("it holds in each case, and one of them must arise"), ("All cases together:",)))


def _in_one_case(desk: Desk, goal: Statement) -> Rows | None:
    """A name whose meaning is in pieces first gets the meaning that it has here."""
    for name in dict.fromkeys(x for x in goal.walk() if x.op is Op.NAMED and not x.args[1:]):
        value, used = _settled(desk, name.args[0])
        if used:
            defined = Link(name.args[0], Why(("definition of ", name)))
            chain = rows_of([Link(name), defined, Link(value, Why(("here ", *joined([(x,) for x in used], ", "))))])
            here = build.named(name.data, value)
            known = Known(equal(here, value), work=partial(desk.checked, chain))
            desk = desk.citing(next(_solved_for_a_datum(desk, known), known)).shutting(here)
            goal = goal.map(partial(transform, change=lambda x, old=name, new=here: new if x == old else x))  # type: ignore[misc]
    return desk.work(goal)


def _solved_for_a_datum(desk: Desk, known: Known) -> Iterator[Known]:
    """u = (ρ − α)/a as ρ = au + α, which keeps fractions out of the working."""
    name, value = known.statement.sides
    scale = product_of(value).scale
    match [atom for atom, k in scale.powers if k == 1 and atom.op is Op.ADD]:
        case [Term(_, [Term(Op.SYMBOL) as datum, *rest]) as bracket]:
            solved = equal(datum, minus(times(name, scale=Scale.of(bracket) / scale), total(rest, SCALAR)))
            yield Known(solved, work=partial(desk.checked, (Row(solved, Why(("solve ", known, " for ", datum))),)))


def _split(desk: Desk, goal: Statement, kinds: Sequence[ops.Operator], case: Case) -> Iterator[Case]:
    inside = desk.assuming(case)
    sides = [_settled(inside, unfold(side))[0] for side in goal.sides]
    # Under a sum, each term may lie in another case.
    nodes = [x for side in sides for x in reversed(shown_in(side)) if {*free_symbols(x)} <= {*free_symbols(side)}]
    node = next((x for kind in kinds for x in nodes if x.op is kind), None)
    if node is None or len(case) == _MOST_SPLITS:
        yield case
        return
    for option in _options(node, inside.hypotheses):
        if not desk.guess(Statement(option.left, _OPPOSITE[option.relation], option.right), inside.hypotheses):
            yield from _split(desk, goal, kinds, (*case, option))


def _options(node: Term, hypotheses: Sequence[Statement]) -> list[Statement]:
    left, right = node.args if node.op is ops.larger else (node.args[0], build.number(0))
    if not summands(right) and len(parts := summands(left)) == 2 and parts[1].op is Op.NEG:
        left, right = parts[0], parts[1].args[0]
    if node.op is not ops.sign:
        return [*_above(left, right), Statement(left, Relation.AT_MOST, right)]
    for bound in (each.oriented() for each in hypotheses):
        if bound.relation is Relation.GREATER and bound.left == ops.absolute(node.args[0]):
            return _above(*bound.sides)
    return [Statement(left, relation, right) for relation in (Relation.GREATER, Relation.LESS, Relation.EQUAL)]


def _above(left: Term, right: Term) -> list[Statement]:
    """|a| > b is a > b or a < −b."""
    if left.op is not ops.absolute:
        return [Statement(left, Relation.GREATER, right)]
    return [Statement(left.args[0], Relation.GREATER, right), Statement(left.args[0], Relation.LESS, negated(right))]


def _settled(desk: Desk, term: Term) -> tuple[Term, list[Statement]]:
    """With each function in pieces replaced by its piece, where the hypotheses say which; and those equations."""
    used: list[Statement] = []
    while True:
        rewrites = (rewrite for group in laws.rewrites(term, desk.values, desk.holds) for rewrite in group)
        pieces = [
            r for r in rewrites if r.old.op in laws.IN_PIECES and _count(r.new, r.old.op) < _count(r.old, r.old.op)
        ]
        if not pieces:
            return everywhere(term, _sign_outside) if used else term, used
        first = min(pieces, key=lambda rewrite: laws.IN_PIECES.index(rewrite.old.op))
        used.append(equal(first.old, first.new))
        term = everywhere(term, {first.old: first.new}.get)


def _count(term: Term, op: object) -> int:
    return sum(node.op is op for node in term.walk())


def _sign_outside(node: Term) -> Term | None:
    is_negative = node.op is Op.ADD and all(part.op is Op.NEG for part in node.args)
    return build.neg(negated(node)) if is_negative else None
