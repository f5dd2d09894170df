"""A claim about maxima, signs or absolute values, worked in each case apart."""

from collections.abc import Iterator

from derive import operators as ops
from derive.prover.working import laws
from derive.prover.working.desk import Desk
from derive.prover.working.forms import shown_in, summands
from derive.prover.working.lines import Known, Link, Row, Rows, Why, Words, headed, joined, rows_of
from derive.prover.working.sites import replaced
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.statement import equal

_IN_PIECES = (ops.larger, ops.sign, ops.absolute)  # a split of an earlier one often settles the later
_MOST_CASES = 6


def by_cases(desk: Desk, goal: Statement) -> Rows | None:
    for kinds in (_IN_PIECES[:2], _IN_PIECES):
        cases = list(_split(desk, goal, kinds, ()))
        if 1 < len(cases) <= _MOST_CASES and (rows := _worked(desk, goal, cases)):
            return rows
    return None


def _worked(desk: Desk, goal: Statement, cases: list[tuple[Statement, ...]]) -> Rows | None:
    rows: list[Row] = []
    for number, case in enumerate(cases, 1):
        inside = desk.assuming(case).within_a_case()
        found = inside.method(_with_names_settled(inside, goal), goal)
        if found is None:
            return None
        heading: Words = (f"Case {number}: ", *joined([(each,) for each in case], " and "), ".")
        rows += headed(heading, found)
    return (*rows, Row(goal, Why.of("it holds in each case, and one of them must arise"), ("In all:",)))


def _split(desk: Desk, goal: Statement, kinds: tuple[object, ...], case: tuple[Statement, ...]) -> Iterator[tuple[Statement, ...]]:
    inside = desk.assuming(case)
    sides = [settled(inside, unfold(side))[-1].term for side in goal.sides]
    node = next((x for kind in kinds for side in sides for x in reversed(shown_in(side)) if x.op is kind), None)
    if node is None or len(case) > 2:
        yield case
        return
    left, right = node.args if node.op is ops.larger else (node.args[0], build.number(0))
    if not summands(right) and len(parts := summands(left)) == 2 and parts[1].op is Op.NEG:
        left, right = parts[0], parts[1].args[0]
    options = {Relation.GREATER: Relation.AT_MOST, Relation.AT_MOST: Relation.GREATER}
    if node.op is ops.sign:
        options = {Relation.GREATER: Relation.AT_MOST, Relation.LESS: Relation.AT_LEAST, Relation.EQUAL: Relation.UNEQUAL}
    for relation, opposite in options.items():
        if not inside.holds(Statement(left, opposite, right)):
            yield from _split(desk, goal, kinds, (*case, Statement(left, relation, right)))


def settled(desk: Desk, term: Term) -> list[Link]:
    """With each function in pieces replaced by its piece, where the hypotheses say which."""
    chain = [Link(term)]
    while True:
        groups = laws.rewrites(chain[-1].term, desk.values, desk.holds)
        fitting = ([r for r in group if r.old.op in _IN_PIECES and _is_simpler(r.new, r.old)] for group in groups)
        if not (group := next(filter(None, fitting), None)):
            return chain
        move = next(replaced(chain[-1].term, group[:1], desk.values))
        chain.append(Link(move.after, move.why))


def _is_simpler(new: Term, old: Term) -> bool:
    return sum(x.op is old.op for x in new.walk()) < sum(x.op is old.op for x in old.walk())


def _with_names_settled(desk: Desk, goal: Statement) -> Desk:
    for name in dict.fromkeys(x for x in goal.walk() if x.op is Op.NAMED and not x.args[1:]):
        if (chain := settled(desk, name.args[0]))[1:]:
            chain = [Link(name), Link(name.args[0], Why(("definition of ", name))), *chain[1:]]
            known = Known(equal(name, chain[-1].term), work=lambda c=chain, d=desk: d.checked(rows_of(c)))  # type: ignore[misc]
            desk = desk.citing(known).shutting(name)
    return desk
