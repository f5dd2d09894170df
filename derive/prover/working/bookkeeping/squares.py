"""‖a + b‖² = ‖a‖² + 2aᵀb + ‖b‖², and the same for other symmetric forms. Read backwards, it completes the square."""

from collections.abc import Callable, Sequence
from itertools import combinations

from derive import operators as ops
from derive.prover.working.bookkeeping.collecting import LIGHT
from derive.prover.working.bookkeeping.expanding import keeping, multiply_out, unbracket
from derive.prover.working.bookkeeping.forms import (
    Square,
    length,
    look,
    minus,
    multiplied,
    negated,
    product_of,
    square_of,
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

COMPLETING: Words = ("complete the square",)
# A step such as (t − wⱼ)Xeⱼ is shorter with its coefficient whole.
_TO_A_STEP = [
    (*LIGHT, unbracket, stage)
    for stage in (multiply_out, keeping(multiply_out, lambda node, inner: inner.is_scalar and not node.is_scalar))
]


def square(node: Term, view: View) -> Opened:
    return _expanded(node, view, lambda inside: _about(inside, view) or summands(inside))


def square_about(node: Term, view: View) -> Opened:
    """Only where a is squared elsewhere: ‖(y − Xw) − Xh‖², beside ‖y − Xw‖²."""
    return _expanded(node, view, lambda inside: _about(inside, view))


def _expanded(node: Term, view: View, split: Callable[[Term], list[Term]]) -> Opened:
    (scale, word), values = product_of(node), view.values
    for whole in (atom if k == 1 else ops.power(atom, k) for atom, k in scale.powers):
        if (form := square_of(whole)) is None or view.keeps(whole):
            continue
        is_made_alike = any(values(x) == values(form.inside) and look(x) != look(form.inside) for x in view.around)
        if is_made_alike or (form.middle and not values.is_symmetric(build.mul(*form.middle))):
            continue
        pieces = split(form.inside)
        is_a_product = whole.op is not ops.power and not form.middle and pieces == summands(form.inside)
        if pieces[1:] and not is_a_product:  # uᵀu is just multiplied out
            crossed = [times(_paired(form, b, a, values), scale=2) for a, b in combinations(pieces, 2)]
            first, *others = (_paired(form, x, x, values) for x in pieces)
            rest = scale / product_of(whole).scale
            parts = (term_of(multiplied(rest, [x, *word]), node.shape) for x in [first, *crossed, *others])
            return total(parts, node.shape), Why(_expanding(form.inside, pieces), COMPLETING)
    return None


def _paired(form: Square, a: Term, b: Term, values: Values) -> Term:
    (ours, left), (theirs, right) = product_of(a), product_of(b)
    if a.is_scalar:
        return times(b, a)
    if form.is_a_norm and a == b:
        return times(ops.squared_norm(unscaled(a)), scale=ours**2)
    left, right = (left, values.flipped(right)) if form.is_outer else (values.flipped(left), right)
    paired = times(*left, *form.middle, *right) if left or right or form.middle else unscaled(a)
    return times(paired if paired.is_scalar else ops.trace(paired), scale=ours * theirs)


def _expanding(inside: Term, pieces: Sequence[Term]) -> Words:
    first, second = pieces[:2]
    if first.op is not Op.ADD:
        return ("expand the square of ", inside)
    step: Words = (" − ", negated(second)) if second.op is Op.NEG else (" + ", second)
    return ("expand the square of (", first, ")", *(step if second.op is not Op.ADD else (" + (", second, ")")))


def _about(inside: Term, view: View) -> list[Term]:
    """The bracket as one that is in sight plus a rest, which is in sight too or else is a part of it."""
    values, whole = view.values, view.values(inside)
    if view.bases is None or inside in view.bases:
        return []
    nearby = [x for x in view.around if x.shape == inside.shape and values(x) != whole and len(values(x)) <= len(whole)]
    nearby = [x for x in nearby if whole not in map(values, summands(x))]  # expanding those brings this one back
    for other in sorted(nearby, key=lambda other: -len(values(other))):
        rest = whole - values(other)
        steps = [times(x, scale=c) for x in nearby for c in (1, -1) if values(x) * c == rest and other.op is Op.ADD]
        if len(rest) + len(values(other)) == len(whole) and (len(rest) == 1 or other.op is Op.ADD):
            steps.append(min((flat(minus(inside, other), values, way) for way in _TO_A_STEP), key=length))
        if steps:
            view.bases.extend([other, unscaled(steps[0])])
            return [other, steps[0]]
    return []
