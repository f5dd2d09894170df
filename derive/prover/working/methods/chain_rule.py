"""The chain rule as a course has it: df(u) = f′(u) du, with ⊙ for an array and ∇f(u)ᵀdu for a function of a vector."""

from collections.abc import Callable, Iterator
from functools import reduce

from derive import operators as ops
from derive.notation.names import DIFFERENTIAL, PLACE
from derive.operators import activations
from derive.prover.working.bookkeeping.forms import tidied, times
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Why, Words
from derive.rules.differentials import differential
from derive.terms import SCALAR, Op, Statement, Term, build
from derive.terms.binding import free_symbols, substitute, transform
from derive.terms.entrywise import as_applied, each
from derive.terms.existence import conditions
from derive.terms.statement import equal

_T, _ONE = build.symbol("t"), build.number(1)
_DEFINED = tuple(each for each in activations.ACTIVATIONS if each.takes_numbers)
D = Callable[[Term], Term]


def has_functions(goal: Statement) -> bool:
    """Whether it has an entrywise, an undefined or a built-in function, or a sum of exponentials or logarithms."""
    kinds = {Op.APPLIED, *activations.ACTIVATIONS}
    sums = (node for node in goal.walk() if node.op is Op.SUM)
    is_summed = any(as_applied(x) or any(part.op is ops.exp for part in x.walk()) for x in sums)
    return is_summed or any(node.op in kinds for node in goal.walk())


def chain_rule(desk: Desk, term: Term, d: D, varies: Callable[[Term], bool]) -> tuple[Term, Words] | None:
    if term.op is activations.softmax:
        jacobian = build.sub(ops.diag(term), build.mul(term, build.transpose(term)))
        return times(jacobian, d(*term.args)), ("the Jacobian of s = softmax(z) is diag(s) − ssᵀ",)
    if term.op is activations.logsumexp:
        return times(build.transpose(activations.softmax(*term.args)), d(*term.args)), ("∇ logsumexp = softmax",)
    node = as_applied(term) or term
    first = {Op.NAMED: 1, Op.DERIVATIVE: 2}.get(node.op, 0) if isinstance(node.op, Op) else 0
    moving = [place for place in range(first, len(node.args)) if varies(node.args[place])]
    if not moving or (node.op is Op.DERIVATIVE and varies(node.args[0]) and not varies(node.args[2])):
        return None
    if _is_undefined(node):
        return build.add(*(_of_undefined(node, place, d, is_mapped=node is not term) for place in moving)), (
            "the chain rule",
        )
    if node is term and not (node.op in _DEFINED or (first and term.is_scalar and len(node.args) == first + 1)):
        return None
    if moving[1:] or any(not x.is_scalar for place, x in enumerate(node.args) if first <= place != moving[0]):
        return None
    inner = node.args[moving[0]]
    if not (found := _slope(desk, term, moving[0])) or not (inner.is_scalar or node is not term):
        return None
    outer = _lifted(found[0], inner)
    return (times(outer, d(inner)) if outer.is_scalar else ops.hadamard(outer, d(inner))), found[1]


def _is_undefined(node: Term) -> bool:
    while node.op in (Op.NAMED, Op.DERIVATIVE):
        node = node.args[0]
    return node.op is Op.APPLIED


def _of_undefined(node: Term, place: int, d: D, *, is_mapped: bool) -> Term:
    point = node.args[place]
    variable = build.symbol(PLACE * (place + (node.op is Op.APPLIED))) if point.is_scalar or is_mapped else None
    variable = variable or build.symbol(PLACE, *point.shape)
    if node.op is Op.DERIVATIVE:
        function, variable = build.derivative(*node.args[:2]), node.args[1]
    else:
        call = node.args[0] if node.op is Op.NAMED and not is_mapped else node
        function = _with_argument(node, call, place, variable, is_mapped)
    if is_mapped:
        return ops.hadamard(each(lambda entry: build.derivative(function, variable, entry), point), d(point))
    slope = build.derivative(function, variable, point)
    if point.is_scalar or not function.is_scalar:
        return times(slope, d(point))
    inner = build.mul(build.transpose(slope), d(point))
    return inner if inner.is_scalar else ops.trace(inner)


def _with_argument(node: Term, call: Term, place: int, variable: Term, is_mapped: bool) -> Term:
    """The call of an undefined function, with a variable of its own for one argument."""
    applied = call if call.op is Op.APPLIED else call.args[0]
    args = list(node.args[node.op is Op.NAMED :])
    args[place - (node.op is Op.NAMED)] = variable
    shape = variable.shape if is_mapped else node.shape
    return build.named(applied.data.name, Term(Op.APPLIED, tuple(args), shape, applied.data), *args)


def _at_t(term: Term, place: int) -> Term:
    """The function of numbers, at the letter t."""
    node = term
    while node.op is Op.SUM:
        node = node.args[0]
    node = node if node is term else node.args[0]
    if node.op is not Op.NAMED:
        return node.with_args(*node.args[:place], _T, *node.args[place + 1 :])
    argument = node.args[place]

    def opened(part: Term) -> Term:
        return _T if part == argument else part.with_args(*map(opened, part.args))

    return opened(node)


def _slope(desk: Desk, term: Term, place: int) -> tuple[Term, Words] | None:
    """f′(t), in terms of f where it can be, and the reason."""
    f = _at_t(term, place)
    if f.op not in (Op.NAMED, Op.DERIVATIVE, *_DEFINED):
        slope = tidied(differential(f, _T, _ONE, []))
        return slope, ("the chain rule, entry by entry",)
    asked = build.derivative(substitute(f, {_T: (own := build.symbol(PLACE))}), own, _T)
    if any(side.op is Op.DERIVATIVE and _is_call_of(side.args[0], f) for goal in desk.goals for side in goal.sides):
        return None
    if any(x.op is Op.DERIVATIVE and _is_call_of(x.args[0], f) for goal in desk.goals for x in goal.walk()):
        return asked, ("the chain rule",)
    for slope in _likely_slopes(f):
        if desk.guess(law := equal(build.derivative(f, _T), slope), ()):
            known = desk.lemma(law) if f.op is Op.NAMED else None
            known = known if known is None or known.rows else desk.in_one_line(law, Why.of("by its definition"))
            return slope, ("the chain rule, ", *known.cited) if known else ("the chain rule, with ", law)
    return (asked, ("the chain rule",)) if not term.is_scalar else None


def _holds_t(term: Term) -> bool:
    return _T in free_symbols(term)


def _is_call_of(term: Term, f: Term) -> bool:
    while term.op is Op.DERIVATIVE:
        term = term.args[0]
    return (term.op, term.data) == (f.op, f.data) and len(term.args) == len(f.args)


def _likely_slopes(f: Term) -> Iterator[Term]:
    if any(node.op in (ops.exp, *_DEFINED) for node in f.walk()):
        yield from (build.mul(f, build.sub(_ONE, f)), build.sub(_ONE, ops.power(f, 2)))
        yield from (other(_T) for other in _DEFINED if other is not f.op)


def _lifted(formula: Term, array: Term) -> Term:
    """The formula in t, taken at each entry of the array."""
    if array.is_scalar or not _holds_t(formula):
        return substitute(formula, {_T: array})
    if formula == _T:
        return array
    if formula.op in (Op.NAMED, Op.DERIVATIVE):
        return each(lambda entry: substitute(formula, {_T: entry}), array)
    parts = [_lifted(part, array) for part in formula.args]
    if formula.op is Op.ADD:
        ones = build.ones(*array.shape)
        return build.add(*(tidied(times(part, ones)) if part.is_scalar else part for part in parts))
    if formula.op is Op.MUL:
        return times(*(x for x in parts if x.is_scalar), reduce(ops.hadamard, (x for x in parts if not x.is_scalar)))
    if formula.op is Op.NEG or (formula.op is Op.DIV and parts[1].is_scalar):
        return Term(formula.op, tuple(parts), array.shape)
    return each(formula.with_args, *parts)


def of_one_entry(term: Term) -> Term | None:
    """The formula in numbers that the term takes entry by entry, with the letter of each array for its entry."""
    node = as_applied(term) or term
    if term.is_scalar:
        return term
    if term.op in (Op.SYMBOL, Op.ONES, Op.ZERO):
        return build.symbol(term.data) if term.op is Op.SYMBOL else build.number(int(term.op is Op.ONES))
    if node is not term and node.op in (Op.NAMED, Op.DERIVATIVE):
        entry = of_one_entry(node.args[-1]) if len(node.args) == 2 + (node.op is Op.DERIVATIVE) else None
        return entry and substitute(_at_t(term, len(node.args) - 1), {_T: entry})
    is_scaled = node.op in (Op.MUL, Op.DIV) and sum(not x.is_scalar for x in node.args) == 1
    parts = [part for arg in node.args if (part := of_one_entry(arg))]
    if len(parts) < len(node.args) or not (node is not term or is_scaled or node.op in (Op.ADD, Op.NEG, ops.hadamard)):
        return None
    return Term(Op.MUL if node.op is ops.hadamard else node.op, tuple(parts), SCALAR)


def as_fractions(desk: Desk, start: Term, end: Term) -> list[Link] | None:
    """Where a function hides a fraction of exponentials: open both sides, and compare them in one move."""
    ours, theirs = (transform(side, _opened) for side in (start, end))
    below = [x for side in (ours, theirs) for y in side.walk() if y.op is Op.DIV for x in y.args[1].walk()]
    is_hidden = start.is_scalar and (start, end) != (ours, theirs) and any(x.op is ops.exp for x in below)
    if not is_hidden or not desk.proof(equal(ours, theirs), conditions(ours, theirs)):
        return None
    links = [Link(start), Link(ours, Why.of("by the definitions"))][: 1 + (ours != start)]
    links.append(Link(theirs, Why.of("the same fraction, over one denominator and with eᵃeᵇ = eᵃ⁺ᵇ")))
    return links + [Link(end, Why.of("by the definitions"))] * (theirs != end)


def _opened(node: Term) -> Term:
    if node.op is Op.NAMED and node.args[1:] and node.data != DIFFERENTIAL:
        return node.args[0]
    return (node.op.means(*node.args) or node) if isinstance(node.op, ops.Operator) and node.op in _DEFINED else node
