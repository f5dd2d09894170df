"""The gradient that a differential is paired with, found as backpropagation finds it."""

from derive import operators as ops
from derive.prover.working.bookkeeping.forms import negated, tidied, times, total
from derive.terms import Op, Term, build


def paired_with(term: Term, change: Term, weight: Term | None = None) -> Term | None:
    """G, for which ⟨weight, term⟩ = ⟨G, change⟩. The term is linear in the change, and is a number at the start."""
    weight = weight or build.number(1)
    if term == change:
        return weight
    places = [place for place, part in enumerate(term.args) if change in part.walk()]
    if term.op is Op.ADD:
        parts = [found for place in places if (found := paired_with(term.args[place], change, weight))]
        return total(parts, change.shape) if len(parts) == len(places) else None
    if len(places) != 1:
        return None
    if term.op is Op.SUM:
        inner = paired_with(term.args[0], change, weight) if term.args[1] not in weight.walk() else None
        return inner and build.summation(inner, term.args[1])
    passed = _passed_on(term, places[0], weight)
    return passed and paired_with(term.args[places[0]], change, tidied(passed))


def _passed_on(term: Term, place: int, weight: Term) -> Term | None:
    """The weight of one argument, from that of the node."""
    args = term.args
    match term.op:
        case Op.NEG:
            return negated(weight)
        case Op.TRANSPOSE:
            return build.transpose(weight)
        case Op.DIV:
            return build.div(weight, args[1])
        case Op.ENTRY | Op.ROW:
            return times(args[1], build.transpose(weight))
        case ops.trace:
            return times(weight, build.identity(args[0].shape.rows))
        case ops.hadamard:
            return args[1 - place] if weight.op is Op.ONES else ops.hadamard(weight, args[1 - place])
        case Op.MUL:
            return _through_a_product(args, place, weight)
    return None


def _through_a_product(factors: tuple[Term, ...], place: int, weight: Term) -> Term:
    """⟨W, LXR⟩ = ⟨LᵀWRᵀ, X⟩."""
    if factors[place].is_scalar:
        inner = times(build.transpose(weight), *factors[:place], *factors[place + 1 :])
        return inner if inner.is_scalar else ops.trace(inner)
    left, right = (
        [tidied(build.transpose(x)) for x in reversed(part)] for part in (factors[:place], factors[place + 1 :])
    )
    return times(*left, weight, *right)
