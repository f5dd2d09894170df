"""Fixed places, as in x₁ and xₙ, and what an index asks of a term where it is a number or stands in a condition."""

from collections.abc import Callable

from derive.terms import build
from derive.terms.binding import free_symbols
from derive.terms.sizes import ONE, Size
from derive.terms.statement import Relation, Statement
from derive.terms.term import Op, Tabled, Term

POSITION, RESTRICTION = "position", "restriction"  # the names of two records in `derive.operators.conditions`
_LOOSE = (Relation.EQUAL, Relation.AT_LEAST, Relation.AT_MOST)


def is_place(term: Term) -> bool:
    """Whether it is the unit vector at one place, which a size gives. It is a constant, and no index."""
    return term.op is Op.UNIT and isinstance(term.data, Size)


def within_range(place: Term) -> list[Statement]:
    """1 ≤ k ≤ n, as far as that is not plain."""
    bounds = ((ONE, place.data), (place.data, place.shape.rows))
    unclear = ((low, high) for low, high in bounds if not (high - low + 1).is_positive)
    return [Statement(build.size(low), Relation.AT_MOST, build.size(high)) for low, high in unclear]


def applies(name: str, term: Term) -> bool:
    return isinstance(term.op, Tabled) and term.op.name == name


def counts_steps(exponent: Term) -> bool:
    """Whether it changes with an index, and is a whole number that is never negative, as t and n − t are."""
    is_varying = any(applies(POSITION, node) for node in exponent.walk())
    return is_varying and (ends := _ends(exponent)) is not None and (ends[0] + 1).is_positive


def _ends(term: Term) -> tuple[Size, Size] | None:
    """Bounds from below and from above, of a term that is a whole number."""
    if applies(POSITION, term):
        return (ONE, term.args[0].shape.rows) if term.args[0].op is Op.UNIT else None
    if term.op is Op.SIZE or (term.op is Op.NUMBER and term.data.denominator == 1):
        value = term.data if term.op is Op.SIZE else Size.of(int(term.data))
        return value, value
    parts = [ends for part in term.args if (ends := _ends(part))] if term.op in (Op.ADD, Op.NEG, Op.MUL) else []
    if not parts or len(parts) < len(term.args):
        return None
    low, high = parts[0]
    for least, most in parts[1:]:
        if term.op is Op.MUL and not ((low + 1).is_positive and (least + 1).is_positive):
            return None
        low, high = (low * least, high * most) if term.op is Op.MUL else (low + least, high + most)
    return (high * -1, low * -1) if term.op is Op.NEG else (low, high)


def weakened(statement: Statement, condition: Term, times: Callable[[Term, Term], Term]) -> Statement:
    """The statement where the condition is 1. Where it is 0, this says 0 = 0 or 0 ≥ 0, or that 1 is not 0."""
    left, right = (side if side == build.zero(side.shape) else times(condition, side) for side in statement.sides)
    if statement.relation in _LOOSE:
        return Statement(left, statement.relation, right)
    shape = left.shape
    failed = build.sub(build.number(1), condition)
    if not shape.is_scalar:
        failed = build.mul(failed, build.identity(shape.rows) if shape.is_square else build.ones(*shape))
    margin = build.neg(failed) if statement.relation is Relation.LESS else failed
    return Statement(build.add(left, margin), statement.relation, right)


def needed_under(restriction: Term, need: Statement) -> Statement:
    """What is needed at an index is needed only where the condition holds."""
    condition = restriction.args[1]
    indices = {symbol for symbol in free_symbols(condition) if symbol.op is Op.UNIT}
    if all(indices.isdisjoint(free_symbols(side)) for side in need.sides):
        return need
    return weakened(need, condition, lambda c, side: Term(restriction.op, (side, c), side.shape))
