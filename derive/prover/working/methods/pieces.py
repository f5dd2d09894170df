"""The kernel's proof of a sign, read as a sum of pieces, each of which has that sign for a named reason."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.inference import instance
from derive.kernel.letters import value_of
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Polynomial
from derive.operators.symbols import X
from derive.prover.products import Product, Scale
from derive.prover.search.inferences import Applied, Combined, Given, Inference, Summed
from derive.prover.working.bookkeeping.forms import minus, product_of, summands, term_of, times, total
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Known, Words, because
from derive.prover.working.methods.certificates import Guide
from derive.rules import definiteness as signs
from derive.rules.table import laws_of
from derive.terms import ONE, Op, Term, build
from derive.terms.statement import nonnegative, nonzero, positive

_SQUARED_LENGTH: Words = ("a squared length is not negative",)


class Piece(NamedTuple):
    term: Term
    rules: tuple[Words, ...] = ()
    cited: tuple[Known, ...] = ()
    is_strict: bool = False
    gap: tuple[Term, ...] = ()  # its summands, where it is a multiple of the gap between the two sides of a bound


class Unreadable(Exception):
    """The proof does not show the sign as a sum."""


def pieces_of(guide: Guide, step: Inference) -> list[Piece]:
    is_strict = step.fact.kind is FactKind.DEFINITE
    if type(step) is Inference or (_is_a_coefficient(step.value) and not isinstance(step, Given)):
        return [Piece(guide.term(step.value), (), tuple(guide.grounds(step)), is_strict)] if step.value else []
    if isinstance(step, Combined) and step.base:
        return pieces_of(guide, step.base)
    if isinstance(step, Summed) and not step.as_diagonal:
        index = guide.term(value_of(step.index))
        return [_each(p, lambda x: build.summation(x, index)) for p in pieces_of(guide, step.premises[0])]
    if isinstance(step, Applied) and (built := _built(guide, step, is_strict)) is not None:
        return built
    if not isinstance(step, Given | Applied | Summed):
        raise Unreadable
    larger, smaller = guide.statement(step).oriented().sides
    gap = minus(larger, smaller)
    if not isinstance(step, Applied):
        return [Piece(gap, (), tuple(guide.grounds(step)), is_strict, tuple(summands(gap)) * bool(summands(smaller)))]
    rules = (guide.by_rule(step),) * (step.rule not in (signs.SIZE, signs.PI_POSITIVE))
    return [Piece(gap, rules, (), is_strict, tuple(summands(gap)) * (gap.op is Op.ADD))]


def _each(piece: Piece, change: Callable[[Term], Term]) -> Piece:
    return piece._replace(term=change(piece.term), gap=tuple(map(change, piece.gap)))


def _is_a_coefficient(value: Polynomial) -> bool:
    """A product of sizes and symbols, and of their reciprocals."""
    letters = value.letters if len(value) == 1 and value.is_scalar else None
    return letters is not None and all(
        x.shape.is_scalar and (x.op in (Op.SIZE, Op.SYMBOL) or (x.op is ops.pinv and _is_a_coefficient(x.args[0])))
        for x in letters
    )


def _merged(term: Term, pieces: Sequence[Piece], says: Words, cited: Sequence[Known], is_strict: bool) -> Piece:
    rules = (*(rule for piece in pieces for rule in piece.rules), says)
    return Piece(term, rules, (*(known for piece in pieces for known in piece.cited), *cited), is_strict)


def _built(guide: Guide, step: Applied, is_strict: bool) -> list[Piece] | None:
    """By the rules that build one sign from others."""
    rule, premises, values = step.rule, step.premises, guide.desk.values
    if rule is signs.WEAKEN:
        return [piece._replace(is_strict=False) for piece in pieces_of(guide, premises[0])]
    if rule in signs.SUM:
        return [piece for premise in premises for piece in pieces_of(guide, premise)]
    if rule is signs.STRENGTHEN:
        pieces = pieces_of(guide, premises[0])
        whole, grounds = total((piece.term for piece in pieces), step.value.shape), guide.grounds(premises[1])
        if whole.is_scalar:
            return [_merged(whole, pieces, ("it is not zero",), grounds, True)]
        says = ("what is semidefinite and invertible is definite",)
        return [_merged(whole, (), says, [guide.desk.lemma(nonnegative(whole)), *grounds], True)]
    if rule in (*signs.MULTIPLE, *signs.TRACE) or (rule in signs.COMMUTING and step.value.is_scalar):
        pairs = product(*(pieces_of(guide, premise) for premise in premises[-2:]))
        return [_product(first, second, rule in signs.TRACE, values) for first, second in pairs]
    if rule in (*signs.GRAM, signs.TRACED_GRAM):
        outer = guide.term(instance(rule, guide.speller.algebra, step.values)(X))
        cited = [known for premise in premises[1:] for known in guide.grounds(premise)]
        grams = (_gram(values, outer, p, is_strict, step.value.is_scalar) for p in pieces_of(guide, premises[0]))
        is_stated = any(known.statement == nonzero(outer) for known in cited)
        if cited and outer.args and outer.shape.cols == ONE and not is_stated:
            return [p._replace(rules=(*p.rules, (nonzero(outer), " ", *because((), cited)))) for p in grams]
        return [piece._replace(cited=(*piece.cited, *cited)) for piece in grams]
    if rule in laws_of(ops.pinv) and (whole := guide.term(step.value)).is_scalar:
        return [Piece(whole, (), tuple(guide.grounds(premises[0])), is_strict)]
    if rule in laws_of(ops.pinv) and whole.op is ops.inverse:
        definite = guide.desk.lemma(positive(whole.args[0]))
        return [_merged(whole, (), ("the inverse of a definite matrix is definite",), [definite], is_strict)]
    return None


def _product(first: Piece, second: Piece, is_traced: bool, values: Values) -> Piece:
    def multiplied(a: Term, b: Term) -> Term:
        scale, word = product_of(both := times(a, b))
        if not is_traced or both.is_scalar:
            return both
        for turned in (word[k:] + word[:k] for k in range(len(word))):
            if values.flipped(half := turned[len(word) // 2 :]) + half == turned:
                return times(ops.squared_norm(build.mul(*half)), scale=scale)
        return times(ops.trace(term_of(Product(Scale(), word), both.shape)), scale=scale)

    term, is_strict = multiplied(first.term, second.term), first.is_strict and second.is_strict
    says = ("tr(AB) ≥ 0 for semidefinite A and B",) * (is_traced and not first.term.is_scalar)
    piece = _merged(term, (first, second), says, (), is_strict)
    if says and any(atom.op is ops.norm for atom, _ in product_of(term).scale.powers):
        piece = piece._replace(rules=(_SQUARED_LENGTH,))
    gap = [multiplied(a, second.term) for a in first.gap] or [multiplied(first.term, b) for b in second.gap]
    return piece._replace(gap=tuple(gap))


def _gram(values: Values, outer: Term, middle: Piece, is_strict: bool, is_number: bool) -> Piece:
    """BᵀAB, or its trace. No matrix theorem is cited for numbers."""
    (scale, word), (factor, B) = product_of(middle.term), product_of(outer)
    says: Words
    if not B:
        is_worth_saying = any(x.args for x, k in factor.powers if k > 0) or (factor.powers and not middle.rules)
        says = ("a square is not negative",) if is_worth_saying else ()
        return _each(middle, partial(times, scale=factor**2))._replace(rules=(*middle.rules, says))
    if not word and is_number:
        term = ops.squared_norm(build.mul(*B))
        says = ("only 0 has length 0",) if is_strict else _SQUARED_LENGTH
    else:
        term = times(*values.flipped(B), *word, *B)
        term = ops.trace(term) if is_number and not term.is_scalar else term
        if outer.shape.cols == ONE:
            says = ("uᵀAu > 0 for definite A and u ≠ 0" if is_strict else "uᵀAu ≥ 0 for semidefinite A",)
        elif is_strict:
            says = ("BᵀAB ≻ 0 for definite A" if word else "BᵀB ≻ 0", " if B has full column rank")
        else:
            says = ("BᵀAB ⪰ 0 for semidefinite A" if word else "BᵀB ⪰ 0 for any B",)
    term = times(term, scale=scale * factor**2)
    return Piece(term, (says, *middle.rules), middle.cited, is_strict and middle.is_strict)
