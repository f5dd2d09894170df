"""Terms about chance: conditions, independence and integrals, and what a moment still varies with."""

from collections.abc import Sequence
from functools import lru_cache

from derive.terms import build
from derive.terms.binding import free_symbols
from derive.terms.errors import ShapeError
from derive.terms.sizes import ONE, SCALAR
from derive.terms.statement import Statement, equal
from derive.terms.term import AnyOp, Op, Term

MOMENTS = (Op.EXPECTATION, Op.COVARIANCE, Op.DEPENDENCE)


def given(operand: Term, conditions: Sequence[Term]) -> Term:
    return Term(Op.GIVEN, (operand, *conditions), operand.shape) if conditions else operand


def operand_of(term: Term) -> Term:
    return term.args[0] if term.op is Op.GIVEN else term


def conditions_of(argument: Term) -> tuple[Term, ...]:
    return argument.args[1:] if argument.op is Op.GIVEN else ()


def integral(body: Term, variable: Term, *normal: Term) -> Term:
    """Over all values of a number or a vector. With a Gaussian, it is the mean of the body under that."""
    if any(each.shape != variable.shape for each in normal) or variable.shape.cols != ONE:
        raise ShapeError(f"this is {variable.shape}, which does not fit what it runs over", variable.span)
    return Term(Op.INTEGRAL, (body, variable, *normal), body.shape)


def independent(*parts: Term) -> Statement:
    """Of one vector it says that the entries are independent, and of one matrix the rows."""
    return equal(Term(Op.DEPENDENCE, parts, SCALAR), build.number(0))


def is_random(symbol: Term) -> Statement:
    """Whatever has its mean given is random. This gives the mean, and says nothing of it."""
    return equal(build.expectation(symbol), build.expectation(symbol))


def varying(term: Term) -> set[Term]:
    """The symbols on which the value depends, other than through a distribution. E[x | y] varies with y."""
    if not has_moments(term):
        return set(free_symbols(term))
    parts = conditions_of(term.args[0]) if term.op in MOMENTS else term.args
    return set().union(*map(varying, parts)).intersection(free_symbols(term))


def has_moments(*terms: Term) -> bool:
    return any(contains(term, MOMENTS) for term in terms)


@lru_cache(maxsize=1 << 16)
def contains(term: Term, kinds: tuple[AnyOp, ...]) -> bool:
    return term.op in kinds or any(contains(part, kinds) for part in term.args)


def line_of(term: Term) -> tuple[Term, Term] | None:
    """The symbol and the index, if the term is one entry of a vector, or one row or column of a matrix."""
    if term.op not in (Op.ENTRY, Op.ROW):
        return None
    whole = term.args[0].args[0] if term.args[0].op is Op.TRANSPOSE else term.args[0]
    return (whole, term.args[1]) if whole.op is Op.SYMBOL else None


def gathered(line: Term, value: Term) -> Term:
    """The value of the whole symbol, if each of its entries, rows or columns has this one."""
    whole, index = line.args
    if value.op is line.op and value.args[1] == index and index not in free_symbols(value.args[0]):
        rows = value.args[0]
    elif value == build.zero(value.shape):
        rows = build.zero(whole.shape)
    else:
        across = value if value.is_scalar else build.transpose(value)
        is_constant = index not in free_symbols(value)
        factors = build.ones(index.shape.rows) if is_constant else index, across
        rows = build.mul(*factors[:: -1 if value.is_scalar else 1])
        rows = rows if is_constant else build.summation(rows, index)
    return build.transpose(rows) if whole.op is Op.TRANSPOSE else rows
