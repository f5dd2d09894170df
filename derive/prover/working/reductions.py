"""Equations from which a goal follows in one move, and which are easier: without an inverse, or a common factor."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product, takewhile
from typing import NamedTuple

from derive import operators as ops
from derive.prover.products import Product, Scale, Word
from derive.prover.working.desk import Desk
from derive.prover.working.forms import (
    everywhere,
    multiplied,
    product_of,
    shown_in,
    summands,
    term_of,
    times,
    total,
    word_of,
)
from derive.prover.working.lines import Why, Words, joined
from derive.terms import ONE, Op, Shape, Statement, Term, build
from derive.terms.binding import unfold
from derive.terms.statement import equal, symmetric


class Reduction(NamedTuple):
    needs: Sequence[Statement]
    why: Why  # the goal follows from those
    heading: Words = ()
    is_a_guess: bool = False  # what it needs may be false, though the goal is true
    is_last: bool = False  # no other reduction may follow it


def reductions(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    for find in (_named_inverses, _verified, _cleared, _stripped, _cancelled, _logarithms, _penrose):
        yield from find(desk, goal)


def _named_inverses(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """A name hides the inverse that a side starts or ends with."""
    ends = [x for side in goal.sides for word in [product_of(side).word] for x in (*word[:1], *word[-1:])]
    names = {x: x.args[0] for x in ends if x.op is Op.NAMED and x not in desk.shut and _has_inverse_end(x.args[0])}
    if names:
        says = ("definition of ", *joined([(build.symbol(name.data),) for name in names], " and "))
        yield Reduction([goal.map(lambda side: everywhere(side, names.get))], Why(says))


def _has_inverse_end(term: Term) -> bool:
    word = product_of(term).word
    return any(x.op is ops.inverse for x in (*word[:1], *word[-1:]))


def _verified(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    for side, other in (goal.sides, goal.sides[::-1]):
        if side.op is ops.inverse and not side.is_scalar:
            product = equal(times(side.args[0], other), build.identity(side.shape.rows))
            yield Reduction(
                [product], Why.of("the product is I, so this is the inverse"), ("Verify the inverse by multiplying.",)
            )
            return


def _cleared(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """Multiply both sides by what a leading inverse inverts, and by what a trailing one does."""
    products = list(map(product_of, goal.sides))
    if goal.left.is_scalar or not any(word for _, word in products):
        if any(denominators(side) for side in goal.sides) and not any(side.op is ops.exp for side in goal.sides):
            cleared, factor = without_denominators(goal)
            yield Reduction([cleared], Why(("divide by ", factor)), ("Clear the fractions first.",))
        return
    if any(side.op is ops.inverse for side in goal.sides):
        return
    lefts, rights = ([w[k] for _, w in products if w and w[k].op is ops.inverse] for k in (0, -1))
    for left, right in product(dict.fromkeys(lefts or [None]), dict.fromkeys(rights or [None])):
        if left or right:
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


def denominators(term: Term) -> dict[Term, int]:
    powers = product_of(term).scale.powers
    return {(x.args[0] if x.op is ops.inverse else x): abs(k) for x, k in powers if k < 0 or x.op is ops.inverse}


def without_denominators(goal: Statement) -> tuple[Statement, Term]:
    """Both sides times all that stands under a line in them; and that factor."""
    below = Counter[Term]()
    for part in (part for side in goal.sides for part in summands(side)):
        below |= Counter(denominators(part))

    def cleared(part: Term) -> Term:
        scale, word = product_of(part)
        above = [(x, k) for x, k in scale.powers if k > 0 and x.op is not ops.inverse]
        missing = Scale(powers=tuple((below - Counter(denominators(part))).items()))
        return term_of(Product(Scale(scale.number, tuple(above)) * missing, word), part.shape)

    return goal.map(lambda side: total(map(cleared, summands(side)), side.shape)), Scale(
        powers=tuple(below.items())
    ).term()


def _multiplying(left: Sequence[Term], right: Sequence[Term]) -> Words:
    sides = [(build.mul(*word), f" on the {name}") for word, name in ((left, "left"), (right, "right")) if word]
    return ("multiply by ", *joined(sides, " and by "))


def _stripped(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """Every summand starts, or ends, with the same factors. Only a side with an inverse gains from losing them."""
    parts = [[_as_run(part) for part in summands(side)] for side in goal.sides]
    words = [word for side in parts for _, word in side]
    if not words or not any(x.op is ops.inverse for word in words for x in word):
        return
    head = _shared(words)
    for left, right in dict.fromkeys([(head, _shared([w[len(head) :][::-1] for w in words])[::-1])]):
        if left or right:
            rows = left[-1].shape.cols if left else goal.left.shape.rows
            shape = Shape(rows, right[0].shape.rows if right else goal.left.shape.cols)
            inner = [
                total((term_of(multiplied(c, w[len(left) : len(w) - len(right)]), shape) for c, w in side), shape)
                for side in parts
            ]
            yield Reduction([equal(*inner)], Why(_multiplying(left, right)), is_a_guess=True)


def _as_run(part: Term) -> Product:
    scale, word = product_of(part)
    runs = [atom for atom, k in scale.powers if atom.op is Op.MUL and k == 1]
    return (
        Product(scale / Scale.of(runs[0]), runs[0].args) if part.is_scalar and len(runs) == 1 else Product(scale, word)
    )


def _shared(words: Sequence[Word]) -> Word:
    return tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False)))


def _cancelled(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    """Mx = My gives x = y, for an invertible M that is in sight."""
    if goal.left.shape.cols != ONE or goal.left.is_scalar or any(_has_inverse_end(unfold(side)) for side in goal.sides):
        return
    stated = [side for known in desk.equations for side in known.statement.sides]
    beside = [word[:-1] for word in map(word_of, stated) if word[1:] and word[-1] in goal.sides]
    names = [x.args[0] for side in goal.sides for x in shown_in(side) if x.op is Op.NAMED]
    inverted = [word_of(x.args[0]) for name in names for x in shown_in(name) if x.op is ops.inverse]
    for word in dict.fromkeys([*beside, *inverted]):
        matrix = build.mul(*word)
        if (
            matrix.shape.is_square
            and matrix.shape.cols == goal.left.shape.rows
            and desk.holds(ops.full_column_rank(matrix))
        ):
            says = ("cancel ", matrix, ", which is invertible")
            yield Reduction([goal.map(lambda side, m=matrix: times(m, side))], Why(says), is_last=True)  # type: ignore[misc]


def _logarithms(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    if [side.op for side in goal.sides].count(ops.exp) == 1:
        logs = goal.map(lambda side: side.args[0] if side.op is ops.exp else ops.log(side))
        yield Reduction([logs], Why.of("take the exponential"), ("Compare the logarithms.",))


def _penrose(desk: Desk, goal: Statement) -> Iterator[Reduction]:
    for side, G in (goal.sides, goal.sides[::-1]):
        if side.op is ops.pinv:
            (A,) = side.args
            turned = [equal(*symmetric(times(*pair)).sides[::-1]) for pair in ((A, G), (G, A))]
            needs = [equal(times(A, G, A), A), equal(times(G, A, G), G), *turned]
            yield Reduction(
                needs, Why.of("only the pseudoinverse meets all four"), ("Check Penrose's four conditions.",)
            )
            return
