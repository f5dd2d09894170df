"""‖a + b‖² = ‖a‖² + 2aᵀb + ‖b‖², and the same for uᵀWu and for numbers. Read backwards, it completes the square."""

from collections.abc import Callable, Sequence
from itertools import combinations

from derive import operators as ops
from derive.prover.working.bookkeeping.collecting import LIGHT
from derive.prover.working.bookkeeping.expanding import keeping, multiply_out, unbracket
from derive.prover.working.bookkeeping.forms import (
    look,
    minus,
    multiplied,
    negated,
    product_of,
    summands,
    term_of,
    times,
    total,
    unscaled,
)
from derive.prover.working.bookkeeping.opening import Opened, View, flat
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Why, Words
from derive.terms import Op, Term, build

# A step such as (t − wⱼ)Xeⱼ keeps its coefficient whole.
_TO_A_STEP = (*LIGHT, unbracket, keeping(multiply_out, lambda node, inner: inner.is_scalar and not node.is_scalar))


def square(node: Term, view: View) -> Opened:
    return _expanded(node, view, lambda inside: _about(inside, view) or summands(inside))


def square_about(node: Term, view: View) -> Opened:
    """Only where a is a bracket that is squared elsewhere: ‖(y − Xw) − Xh‖², beside ‖y − Xw‖²."""
    return _expanded(node, view, lambda inside: _about(inside, view))


def _expanded(node: Term, view: View, split: Callable[[Term], list[Term]]) -> Opened:
    (scale, word), values = product_of(node), view.values
    for atom, k in scale.powers:
        whole = atom if atom.op is Op.MUL else ops.power(atom, 2)
        if (found := _squared(atom, k, values)) is None or view.keeps(whole):
            continue
        inside, middle, squared = found
        if any(values(x) == values(inside) and look(x) != look(inside) for x in view.around):
            continue  # the two are first made alike inside
        pieces = split(inside)
        is_a_product = atom.op is Op.MUL and not middle and pieces == summands(inside)  # uᵀu is multiplied out
        if pieces[1:] and not is_a_product:
            crossed = [times(_inner(b, middle, a, values), scale=2) for a, b in combinations(pieces, 2)]
            first, *others = (times(squared(unscaled(x)), scale=product_of(x).scale ** 2) for x in pieces)
            rest = scale / product_of(whole).scale
            parts = (term_of(multiplied(rest, [x, *word]), node.shape) for x in [first, *crossed, *others])
            return total(parts, node.shape), Why(_expanding(*pieces[:2]), ("complete the square",))
    return None


def _expanding(first: Term, second: Term) -> Words:
    if first.op is not Op.ADD:
        return ("expand the square",)
    step: Words = (" − ", negated(second)) if second.op is Op.NEG else (" + ", second)
    return ("expand the square of (", first, ")", *(step if second.op is not Op.ADD else (" + (", second, ")")))


def _inner(a: Term, middle: Sequence[Term], b: Term, values: Values) -> Term:
    (ours, left), (theirs, right) = product_of(a), product_of(b)
    inner = times(*values.flipped(left), *middle, *right) if left else build.number(1)
    return times(inner if inner.is_scalar else ops.trace(inner), scale=ours * theirs)


def _squared(atom: Term, k: int, values: Values) -> tuple[Term, Sequence[Term], Callable[[Term], Term]] | None:
    """What is squared, the weight between its two copies, and how to square something else alike."""
    if k == 2 and atom.op is ops.norm and not atom.args[0].is_scalar:
        return atom.args[0], (), ops.squared_norm
    if k == 2 and atom.op is Op.ADD:
        return atom, (), lambda x: ops.power(x, 2)
    if k == 1 and atom.op is Op.MUL and atom.args[0] == build.transpose(atom.args[-1]):
        middle = atom.args[1:-1]
        if not middle or values.is_symmetric(build.mul(*middle)):
            return atom.args[-1], middle, lambda x: times(*values.flipped(product_of(x).word), *middle, x)
    return None


def _about(inside: Term, view: View) -> list[Term]:
    """The bracket as one that is in sight plus a rest, which is in sight too or else is a part of it."""
    values, whole = view.values, view.values(inside)
    if view.bases is None or inside in view.bases:
        return []
    nearby = [x for x in view.around if x.shape == inside.shape and values(x) != whole and len(values(x)) <= len(whole)]
    for other in sorted(nearby, key=lambda other: -len(values(other))):
        rest = whole - values(other)
        steps = [times(x, scale=c) for x in nearby for c in (1, -1) if values(x) * c == rest and other.op is Op.ADD]
        if len(rest) + len(values(other)) == len(whole) and (len(rest) == 1 or other.op is Op.ADD):
            steps.append(flat(minus(inside, other), values, _TO_A_STEP))
        if steps:
            view.bases.extend([other, unscaled(steps[0])])
            return [other, steps[0]]
    return []
