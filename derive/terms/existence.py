"""What must hold for a term, as it was written, to have a value."""

from fractions import Fraction
from math import prod

from derive.terms import places
from derive.terms.binding import bound_by, free_symbols, operations, substitute
from derive.terms.sizes import Size
from derive.terms.statement import Statement, nonnegative, nonzero
from derive.terms.term import Op, Tabled, Term

ALWAYS_DEFINED = {Op.SYMBOL, Op.NUMBER, Op.SIZE, Op.IDENTITY, Op.ZERO, Op.ONES}
ALWAYS_DEFINED |= {Op.ADD, Op.NEG, Op.MUL, Op.TRANSPOSE, Op.BLOCK}


def constant_value(term: Term) -> Fraction | None:
    """The value of a term made of numbers, signs, sums, products and quotients."""
    if term.op is Op.NUMBER:
        return term.data
    if term.op not in (Op.NEG, Op.ADD, Op.MUL, Op.DIV):
        return None
    values = [value for argument in term.args if (value := constant_value(argument)) is not None]
    if len(values) < len(term.args):
        return None
    if term.op is Op.DIV:
        return values[0] / values[1] if values[1] else None
    total = -values[0] if term.op is Op.NEG else values[0]
    for value in values[1:]:
        total = total * value if term.op is Op.MUL else total + value
    return total


def size_value(term: Term) -> Size | None:
    """The value of a term made of sizes, whole numbers, signs, sums and products."""
    if term.op is Op.SIZE or (term.op is Op.NUMBER and term.data.denominator == 1):
        return term.data if term.op is Op.SIZE else Size.of(int(term.data))
    parts = [size_value(arg) for arg in term.args] if term.op in (Op.NEG, Op.ADD, Op.MUL) else [None]
    sizes = [part for part in parts if part is not None]
    if len(sizes) < len(parts):
        return None
    return sum(sizes, Size()) if term.op is Op.ADD else prod(sizes, start=Size.of(-1 if term.op is Op.NEG else 1))


def is_count(term: Term) -> bool:
    """Whether the term is a size, and so a whole number that is not negative, for all sizes."""
    return term.op is Op.SIZE and (term.data + 1).is_positive


def _needs(term: Term) -> list[Statement]:
    match term:
        case Term(Op.UNIT, _, Size()):
            return places.within_range(term)
        case Term(Tabled() as operator, args):
            return operator.exists(*args)
        case Term(Op.DIV, [_, divisor]):
            return [nonzero(divisor)]
        case Term(Op.NORMAL, [_, spread]):
            return [nonnegative(spread)]
    return []


def conditions(*terms: Term) -> list[Statement]:
    """Every inverse, quotient, root and logarithm in the terms exists. Inner ones come first.

    A condition with an index holds for each value of it. One on the variable of an optimum only bounds its domain.
    """
    done: dict[Term, list[Statement]] = {}

    def visit(term: Term) -> list[Statement]:
        if operations(term) <= ALWAYS_DEFINED:
            return []
        if term not in done:
            inner = [condition for argument in term.args for condition in visit(argument)]
            if term.op is Op.DERIVATIVE and term.args[1] != term.args[2]:
                at_point = {term.args[1]: term.args[2]}
                inner = [c.map(lambda side: substitute(side, at_point)) for c in visit(term.args[0])]
                inner = visit(term.args[2]) + inner
            elif term.op is Op.OPTIMUM:
                inner = [c for c in inner if not any(mentions(c, variable) for variable in bound_by(term))]
            elif places.applies(places.RESTRICTION, term):
                inner = [places.needed_under(term, condition) for condition in inner]
            elif term.op is Op.INTEGRAL:
                inner = [c for c in visit(term.args[0]) if not mentions(c, term.args[1])]
                inner += [c for normal in term.args[2:] for c in visit(normal)]
            done[term] = list(dict.fromkeys(inner + _needs(term)))
        return done[term]

    return list(dict.fromkeys(condition for term in terms for condition in visit(term)))


def mentions(statement: Statement, symbol: Term) -> bool:
    return any(symbol in free_symbols(side) for side in statement.sides)


def symbols_in(*statements: Statement) -> list[Term]:
    return _free(statements, Op.SYMBOL)


def indices_in(*statements: Statement) -> list[Term]:
    return _free(statements, Op.UNIT)


def _free(statements: tuple[Statement, ...], op: Op) -> list[Term]:
    sides = (side for statement in statements for side in statement.sides)
    return list(dict.fromkeys(symbol for side in sides for symbol in free_symbols(side) if symbol.op is op))
