"""The laws of the table as moves: each left side that occurs in a term becomes a rewrite."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from derive import operators as ops
from derive.operators import determinants, inverses, logarithms
from derive.operators.pieces import pieces
from derive.prover.working.bookkeeping.forms import shown_in, summands, tidied
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Why, Words
from derive.prover.working.moves.patterns import Patterns, candidates, filled
from derive.prover.working.moves.shortcuts import SHORTCUTS
from derive.prover.working.moves.sites import Rewrite
from derive.rules import structure
from derive.rules.sequent import Reformulation
from derive.rules.table import RULES
from derive.terms import Op, Relation, ShapeError, Statement, Term
from derive.terms.binding import free_symbols, transform
from derive.terms.existence import conditions
from derive.terms.rule import Rule
from derive.terms.statement import equal

IN_PIECES = (pieces, ops.larger, ops.sign, ops.absolute)  # to settle an earlier one often settles the later
# The working has moves of its own for these.
_TOLD_OTHERWISE = {
    *(inverses.LEFT_INVERSE, inverses.RIGHT_INVERSE, logarithms.LOG_SIGN, logarithms.LOG_PRODUCT),
    *structure.BLOCKS,
    *determinants.SMALL.values(),
}
Holds = Callable[[Statement], bool]


def said(rule: Rule | Reformulation) -> str:
    """As a reason: without its full stop, and without its capital if the first word is a plain one."""
    first, _, rest = rule.says.removesuffix(".").partition(" ")
    is_name = any(first in name.split() for name in ops.OPERATORS)
    is_word = first.isascii() and first.isalpha() and first.istitle() and rest[:1].isalnum()
    return f"{first.lower() if is_word and not is_name else first} {rest}".strip()


def without_bars(term: Term) -> Term:
    """The kernel writes log |x| for every logarithm."""
    return transform(
        term, lambda x: ops.log(*x.args[0].args) if x.op is ops.log and x.args[0].op is ops.absolute else x
    )


def _with_inverses(term: Term) -> Term:
    return transform(term, lambda x: ops.inverse(*x.args) if x.op is ops.pinv and x.shape.is_square else x)


@cache
def _equations() -> list[tuple[Rule, frozenset[object]]]:
    """Each with the kinds of node that its left side needs."""
    found: list[tuple[Rule, frozenset[object]]] = []
    for rule in (rule for rule in (*RULES.values(), *SHORTCUTS) if rule not in _TOLD_OTHERWISE):
        left = (gives := rule.gives.map(without_bars)).left
        kinds = {x.op for x in left.walk() if isinstance(x.op, ops.Operator) or x.op in (Op.ONES, Op.BLOCK)}
        is_whole = {*rule.symbols} <= {*free_symbols(left)} and left.op is not ops.rank
        if gives.relation is Relation.EQUAL and kinds and is_whole:
            found.append((replace(rule, gives=gives), frozenset(kinds)))
    return found


def rewrites(term: Term, values: Values, holds: Holds) -> Iterator[list[Rewrite]]:
    """For each law, its instances in the term."""
    nodes = shown_in(term)
    nodes += tuple(ops.pinv(*x.args) for x in nodes if x.op is ops.inverse and x.args[0].op is not Op.SYMBOL)
    present = {node.op for node in nodes}
    for rule in (rule for rule, kinds in _equations() if kinds <= present):
        if found := {rewrite.old: rewrite for rewrite in _instances(rule, nodes, values, holds)}:
            yield list(found.values())


def _instances(rule: Rule, nodes: Sequence[Term], values: Values, holds: Holds) -> Iterator[Rewrite]:
    for old in candidates(rule.gives.left, nodes, values):
        for binding in Patterns(values).match(rule.gives.left, old, {}):
            with suppress(ShapeError, KeyError):  # a size that the left side leaves open
                law = equal(old, tidied(filled(rule.gives.right, binding)))
                needs = [need.map(partial(filled, binding=binding)).map(tidied) for need in rule.needs]
                if old.op is ops.pinv and old not in shown_in(nodes[0]):  # a law of A⁺ serves A⁻¹ too
                    if rule.name == "shortcut":
                        continue
                    law = law.map(_with_inverses)
                if values(law.left) != values(law.right) and all(map(holds, [*needs, *conditions(law.right)])):
                    says: Words = (
                        (law, ", as ", _readable(needs[0])) if old.op in IN_PIECES and needs else (said(rule),)
                    )
                    yield Rewrite(*law.sides, Why(says), 1)


def _readable(need: Statement) -> Statement:
    """−a ≥ 0 as a ≤ 0."""
    if need.left.op is not Op.NEG or summands(need.right):
        return need
    turned = Relation.LESS if need.relation is Relation.GREATER else Relation.AT_MOST
    return Statement(need.left.args[0], turned, need.right)
