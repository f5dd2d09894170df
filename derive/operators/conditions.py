"""Indices as numbers, and conditions on them. A condition is a factor: 1 where it holds, and 0 elsewhere."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from derive.arithmetic import matrices
from derive.operators.diagonals import diag
from derive.operators.powers import power
from derive.operators.record import Operator, always
from derive.operators.symbols import A, G, I_n, all_ones, e_i, one, vanishes
from derive.operators.triangles import staircase, triu
from derive.operators.written import Function
from derive.terms import Op, Relation, Size, Statement, Term, places
from derive.terms.binding import free_symbols, fresh
from derive.terms.build import add, identity, mul, neg, number, ones, row, size, sub, summation, symbol, transpose, unit
from derive.terms.existence import conditions, mentions
from derive.terms.rule import Rule
from derive.terms.statement import equal, nonzero, positive

MIRRORED = {"=": "=", "≠": "≠", "<": ">", ">": "<", "≤": "≥", "≥": "≤"}
_NEGATED = {"=": "≠", "≤": ">", "≠": "=", ">": "≤"}


class Condition(NamedTuple):
    """How two unit vectors of one length compare."""

    left: Term
    sign: str
    right: Term

    @property
    def mirrored(self) -> "Condition":
        return Condition(self.right, MIRRORED[self.sign], self.left)

    @property
    def factor(self) -> Term:
        left, sign, right = self.mirrored if self.sign in "<≥" else self
        if sign in "≠>":
            return sub(one, Condition(left, _NEGATED[sign], right).factor)
        return mul(transpose(left), right) if sign == "=" else row(row(staircase(left.shape.rows), left), right)


def conditions_in(factor: Term) -> list[Condition]:
    """The conditions whose product it is, if it is such a product."""
    match factor:
        case Term(Op.MUL, [Term(Op.TRANSPOSE, [Term(Op.UNIT) as left]), Term(Op.UNIT) as right]):
            return [Condition(left, "=", right)]
        case Term(Op.ENTRY, [Term(Op.ROW, [Term(op, [Term(Op.ONES)]), left]), right]) if op is triu:
            return [Condition(left, "≤", right)]
        case Term(Op.ADD, [Term(Op.NUMBER, _, 1), Term(Op.NEG, [inner])]) if len(found := conditions_in(inner)) == 1:
            return [found[0]._replace(sign=_NEGATED[found[0].sign])]
        case Term(Op.MUL, factors) if all(parts := [conditions_in(each) for each in factors]):
            return [condition for part in parts for condition in part]
    return []


def where(factor: Term, term: Term) -> Term:
    """The term where the factor is 1, and else 0. Only there need it exist."""
    is_partial = any(mentions(need, index) for need in conditions(term) for index in free_symbols(factor))
    return restriction(term, factor) if is_partial else mul(factor, term)


def factor_where(factor: Term, term: Term) -> Term:
    """For a product: the term where the factor is 1, and else 1."""
    return add(where(factor, term), sub(one, factor))


def under(statement: Statement, factor: Term) -> Statement:
    return places.weakened(statement, factor, where)


def split_term(term: Term) -> tuple[Term, Term] | None:
    """The factor and the rest, of what `where` makes."""
    parts = term.args[::-1] if term.op is restriction else term.args if term.op is Op.MUL else ()
    return (parts[0], parts[1]) if len(parts) == 2 and conditions_in(parts[0]) else None


def split_factor(term: Term) -> tuple[Term, Term] | None:
    """The same, of what `factor_where` makes."""
    found = split_term(term.args[0]) if term.op is Op.ADD else None
    return found if found and term.args[1:] == (sub(one, found[0]),) else None


def split_statement(statement: Statement) -> tuple[Term, Statement] | None:
    """The same, of what `under` makes."""
    sides = [side.args[0] if side.op is Op.ADD else side for side in statement.sides]
    parts = [split_term(side) for side in sides]
    if not (factor := next((part[0] for part in parts if part), None)) or statement.right.op is Op.NORMAL:
        return None
    left, right = (part[1] if part else side for part, side in zip(parts, sides, strict=True))
    inner = Statement(left, statement.relation, right)
    ways = (under(inner, factor), places.weakened(inner, factor, lambda c, side: restriction(side, c)))
    return (factor, inner) if statement in ways else None


def all_of(found: Sequence[Condition]) -> Term:
    return mul(*(condition.factor for condition in found))


def between_powers(left: Term, middle: Term, right: Term, count: Size) -> Term:
    """Σ Aᵗ⁻¹CBᵏ⁻ᵗ over t up to k. With B = A and C = dA, it is the differential of Aᵏ."""
    t = fresh(unit("t", count), [left, middle, right])
    return summation(mul(power(left, sub(position(t), one)), middle, power(right, sub(size(count), position(t)))), t)


def _positions(vector: Term) -> Term:
    length = vector.shape.rows
    return vector if vector.is_scalar else mul(transpose(ones(length)), staircase(length), vector)


def _counting(a: matrices.Matrix) -> matrices.Matrix:
    length = matrices.shape(a)[0]
    return matrices.multiply(matrices.from_entries(1, length, range(1, length + 1)), a)


# Σ i·uᵢ, which of the unit vector eᵢ is the number i.
position = Operator(
    name=places.POSITION,
    written=Function("indexof"),
    shape="n×1 -> 1×1",
    means=_positions,
    linear_in=(0,),
    transposes_inside=False,
    exists=always,
    smooth=True,
    differential=None,
    exact=_counting,
    code="(np.arange(1, {n} + 1) @ {0})",
    laws=list,
)
# cA, where A need not exist if c is 0. `derive.terms.existence` and the evaluator know that of it.
restriction = Operator(
    name=places.RESTRICTION,
    written=Function("provided"),
    shape="m×n, 1×1 -> m×n",
    means=lambda A, c: mul(c, A),
    linear_in=(0,),
    transposes_inside=True,
    exists=always,
    smooth=True,
    differential=None,
    exact=lambda A, c: matrices.scale(c, A),
    code=None,
    laws=list,
)


def _holds(left: Term, sign: str, right: Term) -> Term:
    return Condition(left, sign, right).factor


def _places(length: int) -> list[Term]:
    return [unit(Size.of(place + 1), length) for place in range(length)]


_j, _l, _T = unit("j", "n"), unit("l", "n"), staircase("n")
_ahead = sub(_holds(e_i, "≤", _j), _holds(_j, "≤", e_i))  # 1 if i < j, 0 if i = j, and −1 if i > j
_order = partial(Rule, "index-order", says="Two indices are equal, or one of them comes first.")
SAME_INDEX = _order(equal(e_i, _j), needs=[nonzero(_holds(e_i, "=", _j))])
NEITHER_FIRST = _order(equal(e_i, _j), needs=[vanishes(_ahead)])
COMES_FIRST = [
    _order(equal(_holds(e_i, sign, _j), number(value)), needs=[positive(_ahead)])
    for sign, value in (("≤", 1), ("≥", 0), ("=", 0))
]
ZERO_OR_ONE = [
    [_order(equal(mul(diag(mask), other), other)) for other in (mask, diag(mask))]
    for mask in (mul(_T, e_i), mul(transpose(_T), e_i))
]
TRANSITIVE = _order(vanishes(mul(_holds(e_i, "≤", _j), _holds(_j, "≤", _l), _holds(e_i, ">", _l))))

_k, _m, _n = map(Size.of, "kmn")
_first, _last, _at_k, _at_m, _next = (unit(place, "n") for place in (Size.of(1), _n, _k, _m, _k + 1))
_place = partial(Rule, "index-place", says="The indices run from 1 to the length, in steps of 1.")
FIRST_PLACE = [_place(equal(mul(_T, _first), _first)), _place(equal(mul(transpose(_T), _first), all_ones))]
LAST_PLACE = [_place(equal(mul(_T, _last), all_ones)), _place(equal(mul(transpose(_T), _last), _last))]
NEXT_PLACE = _place(equal(mul(_T, _next), add(mul(_T, _at_k), _next)), needs=places.within_range(_next))
PLACE_NUMBER = _place(equal(position(_at_k), size(_k)), needs=places.within_range(_at_k))
PLACE_ORDER = _place(
    positive(sub(_holds(_at_k, "≤", _at_m), _holds(_at_m, "≤", _at_k))),
    needs=[Statement(size(_k), Relation.LESS, size(_m)), *places.within_range(_at_m)],
)
ALL_PLACES = {Size.of(n): _place(equal(identity(n), add(*(mul(e, transpose(e)) for e in _places(n))))) for n in (2, 3)}

_t = unit("t", "k")
_powers = [summation(power(A, exponent), _t) for exponent in (sub(position(_t), one), position(_t))]
_shifted, _ends = add(A, neg(I_n)), sub(power(A, size(_k)), I_n)
GEOMETRIC = [
    Rule("geometric-sum", statement, "Multiplied by A − I, a sum of powers telescopes.")
    for statement in (
        equal(mul(_shifted, _powers[0]), _ends),
        equal(mul(_powers[0], _shifted), _ends),
        equal(_powers[1], mul(A, _powers[0])),
        equal(summation(power(A, sub(size(_k), position(_t))), _t), _powers[0]),
    )
]
_Z = symbol("Z", "n", "m")
_backwards = summation(mul(power(A, sub(size(_k), position(_t))), _Z, power(G, sub(position(_t), one))), _t)
REVERSED = Rule(
    "reversed-sum",
    equal(between_powers(A, _Z, G, _k), _backwards),
    "A sum may be taken from its other end.",
)
