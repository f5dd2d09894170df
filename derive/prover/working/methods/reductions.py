"""Statements from which a goal follows in one move, and which are easier: without an inverse, a root or a block."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product, takewhile
from typing import NamedTuple

from derive import operators as ops
from derive.prover.products import Product, Scale, Word
from derive.prover.working.bookkeeping.blocks import entries_to_compare
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    multiplied,
    negated,
    product_of,
    shown_in,
    summands,
    term_of,
    times,
    total,
    word_of,
)
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Why, Words, defining, joined
from derive.prover.working.methods.fractions import denominators, without_denominators
from derive.terms import ONE, Op, Relation, Shape, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.existence import constant_value
from derive.terms.statement import equal, nonnegative, positive


class Reduction(NamedTuple):
    needs: Sequence[Statement]
    why: Why  # the goal follows from those
    heading: Words = ()
    is_a_guess: bool = False  # what it needs may be false, though the goal is true
    is_last: bool = False  # no other reduction may follow it


def reductions(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    of_any = (_squares, _fractions)
    of_equations = (_named_inverses, _verified, _cleared, _stripped, _cancelled, _logarithms, _blocks, _penrose, _odd)
    for find in of_any + of_equations * (goal.relation is Relation.EQUAL):
        yield from find(desk, goal)


def _squares(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    def is_root(atom: Term) -> bool:
        is_bars = atom.op is ops.norm or (atom.op is ops.absolute and goal.relation is Relation.EQUAL)
        return is_bars or (atom.op is ops.power and constant_value(atom.args[1]) == 0.5)

    def squared(side: Term) -> Term:
        scale = product_of(side).scale ** 2
        roots = [(x, k) for x, k in scale.powers if is_root(x) and x.op is not ops.norm]
        inside = (ops.power(x.args[0], k // 2 if x.op is ops.power else k) for x, k in roots)
        return term_of(multiplied(scale / Scale(powers=tuple(roots)), inside), side.shape)

    powers = [power for side in goal.sides for power in product_of(side).scale.powers]
    has_a_root = goal.left.is_scalar and any(k % 2 and is_root(atom) for atom, k in powers)
    if has_a_root and all(side.op is not Op.ADD and desk.holds(nonnegative(side)) for side in goal.sides):
        yield Reduction([goal.map(squared)], Why.of("take roots: neither side is negative"), ("Compare the squares.",))


def _fractions(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """An order is kept only by a positive factor, and is worth it only where a sum stands under the line."""
    below = denominators(*goal.sides) if goal.left.is_scalar else {}
    if goal.relation is Relation.EQUAL:
        stated = {side for known in desk.equations for side in known.statement.sides}
        is_named = any(x.op is Op.NAMED or x in stated for x in below) and not _exponentials(goal)
        is_fit, note = is_named or any(x.op is Op.ADD for x in below), ""
    else:
        is_fit = any(x.op is Op.ADD for x in below) and all(desk.holds(positive(x)) for x in below)
        note = ", which is positive"
    if is_fit:
        cleared, factor = without_denominators(goal)
        yield Reduction([cleared], Why(("divide by ", factor, note)), ("Clear the fractions first.",))


def _named_inverses(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """A name hides the inverse that a side starts or ends with."""
    ends = (x for side in goal.sides for x in _ends(side) if x.op is Op.NAMED and x not in desk.shut)
    if names := {x: x.args[0] for x in ends if _has_inverse_end(x.args[0])}:
        yield Reduction([goal.map(partial(everywhere, change=names.get))], defining(names))


def _ends(term: Term) -> Word:
    word = product_of(term).word
    return (*word[:1], *word[-1:])


def _has_inverse_end(term: Term) -> bool:
    return any(x.op is ops.inverse for x in _ends(term))


def _verified(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    for side, other in (goal.sides, goal.sides[::-1]):
        if side.op is ops.inverse and not side.is_scalar:
            need = equal(times(side.args[0], other), build.identity(side.shape.rows))
            why = Why.of("the product is I, so this is the inverse")
            yield Reduction([need], why, ("Verify the inverse by multiplying.",))
            return


def _cleared(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """Multiply both sides by what a leading inverse inverts, and by what a trailing one does."""
    words = [product_of(side).word for side in goal.sides]
    lefts, rights = ([word[k] for word in words if word and word[k].op is ops.inverse] for k in (0, -1))
    choices: list[Sequence[Term | None]] = [list(dict.fromkeys(each)) or (None,) for each in (lefts, rights)]
    for left, right in product(*choices):
        if (left or right) and not any(side.op is ops.inverse for side in goal.sides):
            says = _multiplying([left] if left else [], [right] if right else [])
            heading = "Clear the inverses first." if left and right else "Clear the inverse first."
            yield Reduction([goal.map(partial(_without_inverses, left, right))], Why(says), (heading,))


def _without_inverses(left: Term | None, right: Term | None, side: Term) -> Term:
    scale, word = product_of(side)
    if left:
        word = word[1:] if word[:1] == (left,) else (left.args[0], *word)
    if right:
        word = word[:-1] if word[-1:] == (right,) else (*word, right.args[0])
    return term_of(multiplied(scale, word), side.shape)


def _multiplying(left: Sequence[Term], right: Sequence[Term]) -> Words:
    sides = [(build.mul(*word), f" on the {name}") for word, name in ((left, "left"), (right, "right")) if word]
    return ("multiply by ", *joined(sides, " and by "))


def _stripped(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """Every summand starts, or ends, with the same factors. Only a side with an inverse gains from losing them."""
    sides = [[_as_run(part) for part in summands(side)] for side in goal.sides]
    words = [word for side in sides for _, word in side]
    left = _shared(words)
    right = _shared([word[len(left) :][::-1] for word in words])[::-1]
    if (left or right) and any(x.op is ops.inverse for word in words for x in word):
        rows, cols = goal.left.shape
        shape = Shape(left[-1].shape.cols if left else rows, right[0].shape.rows if right else cols)
        middles = ([multiplied(c, word[len(left) : len(word) - len(right)]) for c, word in side] for side in sides)
        need = equal(*(total((term_of(middle, shape) for middle in side), shape) for side in middles))
        yield Reduction([need], Why(_multiplying(left, right)), is_a_guess=True)


def _as_run(part: Term) -> Product:
    scale, word = product_of(part)
    runs = [atom for atom, k in scale.powers if atom.op is Op.MUL and k == 1 and part.is_scalar]
    return Product(scale / Scale.of(runs[0]), runs[0].args) if len(runs) == 1 else Product(scale, word)


def _shared(words: Sequence[Word]) -> Word:
    return tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False)))


def _cancelled(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """Mx = My gives x = y, for an invertible M that is in sight."""
    rows, cols = goal.left.shape
    if cols != ONE or rows == ONE or any(_has_inverse_end(unfold(side)) for side in goal.sides):
        return
    stated = [word_of(side) for known in desk.equations for side in known.statement.sides]
    beside = [build.mul(*word[:-1]) for word in stated if word[1:] and word[-1] in goal.sides]
    names = [x.args[0] for side in goal.sides for x in shown_in(side) if x.op is Op.NAMED]
    inverted = [x.args[0] for name in names for x in shown_in(name) if x.op is ops.inverse]
    for matrix in dict.fromkeys([*beside, *inverted]):
        if matrix.shape == Shape(rows, rows) and desk.holds(ops.full_column_rank(matrix)):
            why = Why(("cancel ", matrix, ", which is invertible"))
            yield Reduction([goal.map(partial(times, matrix))], why, is_last=True)


def _exponentials(goal: Statement) -> bool:
    """Whether a side is a product with an exponential in it."""
    return goal.left.is_scalar and any(x.op is ops.exp for side in goal.sides for x, _ in product_of(side).scale.powers)


def _logarithms(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    is_positive = _exponentials(goal) and all(desk.holds(positive(side)) for side in goal.sides)
    if is_positive and not all(side.op is ops.exp for side in goal.sides):
        logs = goal.map(lambda side: side.args[0] if side.op is ops.exp else ops.log(side))
        yield Reduction([logs], Why.of("take the exponential"), ("Compare the logarithms.",))


def _blocks(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    if needs := entries_to_compare(goal):
        yield Reduction(needs, Why.of("these are its blocks"), ("Multiply block by block, and compare each.",))


def _penrose(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    for side, G in (goal.sides, goal.sides[::-1]):
        if side.op is ops.pinv:
            (A,) = side.args
            symmetries = [equal(build.transpose(each), each) for each in (times(A, G), times(G, A))]
            needs = [equal(times(A, G, A), A), equal(times(G, A, G), G), *symmetries]
            why = Why.of("only the pseudoinverse meets all four")
            yield Reduction(needs, why, ("Check Penrose's four conditions.",), is_last=True)
            return


def _odd(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """As xᵀAx, for Aᵀ = −A."""
    is_skew = any(-desk.values(k.statement.right) == desk.values(k.statement.left).T for k in desk.equations)
    if is_skew and goal.left.is_scalar and not summands(goal.right):
        yield Reduction([equal(goal.left, negated(goal.left))], Why.of("only 0 is its own negative"), is_last=True)
