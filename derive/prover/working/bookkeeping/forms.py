"""Terms seen as sums of products, and put together again as a person writes them. Nothing is multiplied out here."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from derive import operators as ops
from derive.notation.names import DIFFERENTIAL, GREEK, Name
from derive.prover.products import Product, Scale, Word
from derive.terms import ONE, Op, Relation, Shape, Statement, Term, build
from derive.terms.entrywise import as_applied
from derive.terms.existence import constant_value
from derive.terms.linearity import linear_in

Put = Callable[[Term], Term]  # a term with a hole in it
_CACHE = 1 << 14
_CLOSED = (Op.NAMED, Op.DERIVATIVE, Op.OPTIMUM, Op.NORMAL, Op.INTEGRAL)
_FIRST_ONLY = (Op.SUM, Op.PRODUCT, Op.ENTRY, Op.ROW, ops.power)


def whole_power(term: Term) -> int | None:
    value = constant_value(term.args[1]) if term.op is ops.power else None
    return int(value) if value is not None and value.denominator == 1 else None


@lru_cache(maxsize=_CACHE)
def product_of(term: Term) -> Product:
    """A bracket is one factor. So is its reciprocal, so that the two are seen to cancel."""
    match term:
        case Term(Op.NUMBER, _, value):
            return Product(Scale(value))
        case Term(Op.ZERO | Op.IDENTITY):
            return Product(Scale(Fraction(term.op is Op.IDENTITY)))
        case Term(Op.NEG, [inner]):
            return multiplied(Scale.of(-1), [inner])
        case Term(Op.MUL, factors):
            return multiplied(Scale(), factors)
        case Term(Op.DIV, [above, below]):
            return multiplied(reciprocal(product_of(below).scale), [above])
        case Term(ops.inverse, [inner]) if term.is_scalar:
            return Product(reciprocal(product_of(inner).scale))
        case Term(ops.power, [base, _]) if term.is_scalar and (k := whole_power(term)) is not None:
            scale = product_of(base).scale
            return Product((scale if k >= 0 else reciprocal(scale)) ** abs(k))
    return Product(Scale.of(term)) if term.is_scalar else Product(Scale(), (term,))


def multiplied(scale: Scale, factors: Iterable[Term]) -> Product:
    """Each run from a row to a column is a number, and joins the scale."""
    word: list[Term] = []
    for more, letters in map(product_of, factors):
        scale *= more
        for letter in letters:
            word.append(letter)
            rows = [k for k, each in enumerate(word) if each.shape.rows == ONE] if letter.shape.cols == ONE else ()
            if rows:
                scale *= Scale.of(build.mul(*word[rows[-1] :]))
                del word[rows[-1] :]
    return Product(scale, tuple(word))


def reciprocal(scale: Scale) -> Scale:
    def turned(atom: Term, k: int) -> tuple[Term, int]:
        if atom.op is ops.inverse:
            return atom.args[0], k
        return (ops.inverse(atom), k) if atom.op is Op.ADD else (atom, -k)

    return Scale(1 / scale.number, tuple(turned(*power) for power in scale.powers))


def term_of(product: Product, shape: Shape) -> Term:
    scale, word = product
    if not scale.number:
        return build.zero(shape)
    powers = [(atom.args[0], -k) if atom.op is ops.inverse else (atom, k) for atom, k in scale.powers]
    powers.sort(key=lambda power: _place(power[0]))
    above = [atom for atom, k in powers if k > 0]
    is_long = len(above) == 1 and (above[0].op is Op.MUL or (len(powers) == 1 and above[0].args))
    if is_long and shape.is_scalar:  # ½uᵀAu, and not uᵀAu/2
        word = (Scale(powers=tuple(power for power in powers if power[1] > 0)).term(),)
        powers = [power for power in powers if power[1] < 0]
    return Scale(scale.number, tuple(powers)).term(word or (() if shape.is_scalar else (build.identity(shape.rows),)))


def _place(atom: Term) -> tuple[bool, bool, str]:
    """Greek letters come first, as in λaᵀb, and a differential last."""
    name = atom.data if atom.op is Op.SYMBOL else "~"
    return atom.data == DIFFERENTIAL, Name.of(name).letter not in GREEK, name


def times(*factors: Term, scale: Scale | int = 1) -> Term:
    scale = scale if isinstance(scale, Scale) else Scale.of(scale)
    return term_of(multiplied(scale, factors), build.mul(*factors).shape)


def summands(term: Term) -> list[Term]:
    if term.op is Op.ADD:
        return [inner for part in term.args for inner in summands(part)]
    return [term] if product_of(term).scale.number else []


def total(terms: Iterable[Term], shape: Shape) -> Term:
    parts = [part for term in terms for part in summands(term)]
    return build.add(*parts) if parts else build.zero(shape)


def unscaled(term: Term) -> Term:
    return term_of(Product(Scale(), product_of(term).word), term.shape)


def negated(term: Term) -> Term:
    """With the sign of each summand changed."""
    return total((times(part, scale=-1) for part in summands(term)), term.shape)


def minus(left: Term, right: Term) -> Term:
    return total([left, negated(right)], left.shape)


@lru_cache(maxsize=_CACHE)
def parts_of(term: Term) -> Sequence[Term]:
    """The arguments within which a move may be made."""
    if term.op is Op.MUL:
        return term.args if is_run(term) else tuple(build.group_scalars(term.args))
    return () if term.op in _CLOSED else term.args[:1] if term.op in _FIRST_ONLY else term.args


def rebuilt(term: Term, parts: Sequence[Term]) -> Term:
    """The term over other parts, without the factors 1 and the summands 0 that this leaves."""
    if tuple(parts) == parts_of(term):
        return term
    if term.op is Op.ADD:
        return total(parts, term.shape)
    return _settled(term.with_args(*parts, *(term.args[1:] if term.op in _FIRST_ONLY else ())))


def _settled(node: Term) -> Term:
    if any(not summands(node.args[k]) for k in linear_in(node)):
        return build.zero(node.shape)
    match node:
        case Term(Op.TRANSPOSE | ops.inverse, [Term(op, [inner])]) if op is node.op:
            return inner
        case Term(Op.TRANSPOSE | ops.inverse, [Term(Op.IDENTITY) as inner]):
            return inner
        case Term(ops.trace | ops.det | Op.TRANSPOSE, [inner]) if inner.is_scalar:
            return inner
        case Term(op, [inner]) if op in (*ops.NORMS, ops.absolute, ops.sign) and not summands(inner):
            return build.number(0)
        case Term(ops.power, [inner, _]) if whole_power(node) == 1:
            return inner
        case Term(ops.trace | Op.TRANSPOSE, [Term(Op.NEG, [inner])]):
            return times(node.with_args(inner), scale=-1)
    return term_of(product_of(node), node.shape)


def everywhere(term: Term, change: Callable[[Term], Term | None]) -> Term:
    """The change, made at each outermost place where it applies."""
    return change(term) or rebuilt(term, [everywhere(part, change) for part in parts_of(term)])


def tidied(term: Term) -> Term:
    """As `rebuilt` would leave it, had every part changed."""
    node = rebuilt(term, [tidied(part) for part in parts_of(term)])
    return total([node], node.shape) if node.op is Op.ADD else _settled(node)


def places(term: Term, put: Put = lambda whole: whole) -> Iterator[tuple[Term, Put]]:
    yield term, put
    parts = parts_of(term)
    for k, part in enumerate(parts):
        if part.args or term.op is not Op.MUL:
            yield from places(part, lambda new, k=k: put(rebuilt(term, [*parts[:k], new, *parts[k + 1 :]])))  # type: ignore[misc]


@lru_cache(maxsize=_CACHE)
def shown_in(term: Term) -> tuple[Term, ...]:
    """The subterms that a reader sees: not the meaning of a name."""
    return tuple(dict.fromkeys([term, *(inner for part in parts_of(term) for inner in shown_in(part))]))


@lru_cache(maxsize=_CACHE)
def length(term: Term) -> int:
    """About how many symbols it takes to write."""
    term = as_applied(term) or term
    shown = term.args[1:] if term.op is Op.NAMED else term.args
    return (term.op not in (Op.MUL, Op.NEG, Op.TRANSPOSE)) + sum(map(length, shown))


@lru_cache(maxsize=_CACHE)
def look(term: Term) -> Hashable:
    """What two terms share if they differ only in the order of summands and of scalar factors."""
    if term.op is Op.ADD:
        return tuple(sorted(map(hash, map(look, summands(term)))))
    scale, word = product_of(term)
    letters = word or tuple(atom for atom, _ in scale.powers)
    if letters != (term,):
        return scale.number, frozenset((look(atom), k) for atom, k in scale.powers), tuple(map(look, word))
    return term if term.op in _CLOSED else (term.op, term.data, term.shape, *map(look, term.args))


@lru_cache(maxsize=_CACHE)
def leaves(term: Term) -> frozenset[Term]:
    """The symbols and names that are shown."""
    is_leaf = term.op is Op.SYMBOL or term.op in _CLOSED
    return frozenset([term]) if is_leaf else frozenset().union(*map(leaves, parts_of(term)))


def equates_values(statement: Statement) -> bool:
    """A rank is stated as an equation too, but it is a condition, and rewrites nothing."""
    return statement.relation is Relation.EQUAL and statement.left.op is not ops.rank


def is_run(term: Term) -> bool:
    """Whether it is a number uᵀAv."""
    return term.op is Op.MUL and term.is_scalar and not any(factor.is_scalar for factor in term.args)


def word_of(term: Term) -> Word:
    """The factors of a number uᵀAv, or of a product of matrices."""
    return term.args if is_run(term) else product_of(term).word


class Square(NamedTuple):
    """a², ‖U‖², uᵀWu, tr(UᵀWU) or, if it is outer, tr(UWUᵀ)."""

    inside: Term
    middle: Word = ()
    is_a_norm: bool = False
    is_outer: bool = False


def square_of(term: Term) -> Square | None:
    if whole_power(term) == 2 and term.is_scalar:
        base = term.args[0]
        return (
            Square(base.args[0], is_a_norm=True) if base.op is ops.norm else Square(base) if base.op is Op.ADD else None
        )
    scale, word = product_of(term.args[0]) if term.op is ops.trace else (Scale(), term.args * is_run(term))
    if word[1:] and scale == Scale():
        if word[0] == build.transpose(word[-1]):
            return Square(word[-1], word[1:-1])
        if word[-1] == build.transpose(word[0]):
            return Square(word[0], word[1:-1], is_outer=True)
    return None
