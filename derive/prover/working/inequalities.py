"""The working of an inequality: the difference is a sum of pieces, each of which has a sign for a named reason."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from derive import operators as ops
from derive.kernel.inference import instance
from derive.kernel.normal_form import FactKind
from derive.kernel.polynomial import Word
from derive.prover.products import Product, Scale
from derive.prover.search.inferences import Applied, Combined, Given, Inference, Summed
from derive.prover.working.bookkeeping import LIGHT, flat
from derive.prover.working.certificates import Guide, because, guides
from derive.prover.working.chains import chain_between
from derive.prover.working.desk import Desk
from derive.prover.working.equations import shortest
from derive.prover.working.forms import length, look, minus, product_of, summands, term_of, tidied, times, total
from derive.prover.working.lines import Known, Link, Row, Rows, Why, Words, headed, rows_of
from derive.prover.working.reductions import denominators, without_denominators
from derive.prover.working.values import Values
from derive.rules import definiteness as signs
from derive.rules.table import laws_of
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms.statement import nonzero, positive

_SQUARED_LENGTH: Words = ("a squared length is not negative",)
_TURNED = {Relation.AT_LEAST: Relation.AT_MOST, Relation.GREATER: Relation.LESS}


class Piece(NamedTuple):
    """A factor with a plain sign, times a gap that is signed by a bound."""

    term: Term
    rules: tuple[Words, ...] = ()
    cited: tuple[Known, ...] = ()
    is_strict: bool = False
    gap: tuple[Term, ...] = ()  # the term as its summands, where it is the gap of a bound

    @property
    def parts(self) -> Sequence[Term]:
        return self.gap or (self.term,)


class _Unreadable(Exception):
    """The certificate does not show the sign as a sum."""


def inequality(desk: Desk, goal: Statement) -> Rows | None:
    if rows := _without_fractions(desk, goal):
        return rows
    for guide in guides(desk, goal):
        try:
            pieces = _pieces(guide, guide.last)
        except _Unreadable:
            continue
        if rows := shortest(desk, list(_layouts(desk, goal, pieces))):
            return rows
    return None


def _without_fractions(desk: Desk, goal: Statement) -> Rows | None:
    """Where a sum stands under the line, multiply both sides by what is there."""
    below = [x for side in goal.sides for part in summands(side) for x in denominators(part)]
    if (
        not goal.left.is_scalar
        or not any(x.op is Op.ADD for x in below)
        or not all(desk.holds(positive(x)) for x in below)
    ):
        return None
    cleared, factor = without_denominators(goal)
    rows = desk.work(cleared)
    closing = Row(goal, Why(("divide by ", factor, ", which is positive")))
    return rows and desk.checked((*headed(("Clear the fractions first.",), rows), closing))


def _layouts(desk: Desk, goal: Statement, pieces: list[Piece]) -> Iterator[Rows | None]:
    """From one side down to the other, or else from their difference down to 0."""
    sign, zero = 1 if goal.oriented() == goal else -1, build.zero(goal.left.shape)
    yield (direct := _descent(desk, goal.left, goal.right, pieces, sign, goal))
    if summands(goal.right) and (direct is None or len(direct) > 3):
        rows = _descent(desk, build.sub(*goal.oriented().sides), zero, pieces, 1, goal)
        yield rows and (*rows, Row(goal, Why.of("move terms across")))


def _descent(desk: Desk, start: Term, end: Term, pieces: list[Piece], sign: int, goal: Statement) -> Rows | None:
    plain, bounds = [p for p in pieces if not p.gap], [p for p in pieces if p.gap]
    groups = [plain] * bool(plain)
    links, term = list[Link](), end

    def raised(group: Sequence[Piece]) -> Term:
        added = (times(part, scale=sign) for piece in group for part in piece.parts)
        return flat(total([term, *added], end.shape), desk.values, LIGHT)

    groups += [[piece] for piece in bounds]
    while groups:
        group = min(
            groups,
            key=lambda group: (
                (desk.values(raised(group)) != desk.values(start)) * length(raised(group))
                if len(groups) == 1
                else length(raised(group)) + 99 * (group is plain and bool(summands(end)))
            ),
        )
        groups.remove(group)
        is_strict = goal.oriented().relation is Relation.GREATER and any(piece.is_strict for piece in group)
        relation = Relation.GREATER if is_strict else Relation.AT_LEAST
        says = because([rule for piece in group for rule in piece.rules], (k for piece in group for k in piece.cited))
        links.insert(0, Link(term, Why(says or ("by arithmetic",)), relation if sign > 0 else _TURNED[relation]))
        term = raised(group)
    whole = total([end, *(times(piece.term, scale=sign) for piece in pieces)], end.shape)
    is_plain = look(tidied(start)) in (look(tidied(term)), look(whole) if len(links) == 1 else None)
    chain = [Link(start)] if is_plain else chain_between(desk, start, term)
    if chain and not links:
        return (
            *rows_of(chain),
            Row(
                Statement(start, Relation.AT_LEAST if sign > 0 else Relation.AT_MOST, end), Why.of("the two are equal")
            ),
        )
    return rows_of([*chain, *links]) if chain else None


def _pieces(guide: Guide, step: Inference) -> list[Piece]:
    is_strict = step.fact.kind is FactKind.DEFINITE
    if type(step) is Inference:
        return [Piece(guide.term(step.value), is_strict=is_strict)] if step.value else []
    if (
        len(step.value) == 1
        and step.value.is_scalar
        and all(_is_a_letter(atom.word) for atom in step.value.lead.atoms)
        and not isinstance(step, Given)
    ):
        return [Piece(guide.term(step.value), (), tuple(guide.grounds(step)), is_strict)]
    if isinstance(step, Combined) and step.base:
        return _pieces(guide, step.base)
    if isinstance(step, Summed) and not step.as_diagonal:
        index = guide.term(guide.speller.algebra.letter(Op.UNIT, step.index.shape, step.index.data))
        inner = _pieces(guide, step.premises[0])
        return [
            p._replace(term=build.summation(p.term, index), gap=tuple(build.summation(x, index) for x in p.gap))
            for p in inner
        ]
    if isinstance(step, Applied) and (built := _built(guide, step)) is not None:
        return built
    if not isinstance(step, Given | Applied | Summed):
        raise _Unreadable
    larger, smaller = guide.statement(step).oriented().sides
    gap = minus(larger, smaller)
    is_bound = bool(summands(smaller)) or (isinstance(step, Applied) and gap.op is Op.ADD)
    says = (
        (guide.by_rule(step),) if isinstance(step, Applied) and step.rule not in (signs.SIZE, signs.PI_POSITIVE) else ()
    )
    cited = tuple(guide.grounds(step)) if not isinstance(step, Applied) else ()
    return [Piece(gap, says, cited, is_strict, tuple(summands(gap)) if is_bound else ())]


def _is_a_letter(word: Word) -> bool:
    """A size or a symbol, or one over it."""
    return not word[1:] and (
        word[0].op in (Op.SIZE, Op.SYMBOL)
        or (
            word[0].op is ops.pinv and len(word[0].args[0]) == 1 and _is_a_letter(tuple(word[0].args[0].lead.letters()))
        )
    )


def _built(guide: Guide, step: Applied) -> list[Piece] | None:
    """By the rules that build one sign from others."""
    rule, is_strict = step.rule, step.fact.kind is FactKind.DEFINITE
    if rule is signs.WEAKEN:
        return [piece._replace(is_strict=False) for piece in _pieces(guide, step.premises[0])]
    if rule in signs.SUM:
        return [piece for premise in step.premises for piece in _pieces(guide, premise)]
    if rule is signs.STRENGTHEN:
        pieces = _pieces(guide, step.premises[0])
        whole = total((piece.term for piece in pieces), step.value.shape)
        says: Words = ("it is not zero" if whole.is_scalar else "it is invertible",)
        cited = (*(known for piece in pieces for known in piece.cited), *guide.grounds(step.premises[1]))
        return [Piece(whole, (*(each for piece in pieces for each in piece.rules), says), cited, True)]
    if rule in (*signs.MULTIPLE, *signs.TRACE) or (rule in signs.COMMUTING and step.value.is_scalar):
        pairs = product(*(_pieces(guide, premise) for premise in step.premises[-2:]))
        return [_product(*pair, rule in signs.TRACE, guide.desk.values) for pair in pairs]
    if rule in (*signs.GRAM, signs.TRACED_GRAM):
        outer = guide.term(
            instance(rule, guide.speller.algebra, step.values)(next(x for x in rule.symbols if x.data == "X"))
        )
        cited = tuple(known for premise in step.premises[1:] for known in guide.grounds(premise))
        grams = (
            _gram(guide.desk.values, outer, p, is_strict, step.value.is_scalar)
            for p in _pieces(guide, step.premises[0])
        )
        return [piece._replace(cited=(*piece.cited, *cited)) for piece in grams]
    if rule in laws_of(ops.pinv) and (whole := guide.term(step.value)).op is ops.inverse and not whole.is_scalar:
        definite = guide.desk.lemma(positive(whole.args[0]))
        return [Piece(whole, (("the inverse of a definite matrix is definite",),), (definite,), is_strict)]
    if rule in laws_of(ops.pinv) and step.value.is_scalar:
        return [Piece(guide.term(step.value), (), tuple(guide.grounds(step.premises[0])), is_strict)]
    return None


def _product(first: Piece, second: Piece, is_traced: bool, values: Values) -> Piece:
    def product_or_trace(a: Term, b: Term) -> Term:
        scale, word = product_of(both := times(a, b))
        if not is_traced or both.is_scalar:
            return both
        for turned in (word[k:] + word[:k] for k in range(len(word))):
            if values.flipped(half := turned[len(word) // 2 :]) + half == turned:
                return times(ops.squared_norm(build.mul(*half)), scale=scale)
        return times(ops.trace(term_of(Product(Scale(), word), both.shape)), scale=scale)

    term, rules = product_or_trace(first.term, second.term), (*first.rules, *second.rules)
    if is_traced and any(atom.op is ops.norm for atom, _ in product_of(term).scale.powers):
        rules = (_SQUARED_LENGTH,)
    elif is_traced and not first.term.is_scalar:
        rules += (("tr(AB) ≥ 0 for semidefinite A and B",),)
    gap = [product_or_trace(a, second.term) for a in first.gap] or [product_or_trace(first.term, b) for b in second.gap]
    return Piece(term, rules, (*first.cited, *second.cited), first.is_strict and second.is_strict, tuple(gap))


def _gram(values: Values, outer: Term, middle: Piece, is_strict: bool, is_number: bool) -> Piece:
    """BᵀAB, or its trace."""
    (scale, word), (outer_scale, outer_word) = product_of(middle.term), product_of(outer)
    says: Words = ()
    if not outer_word:
        square = outer_scale**2
        gap = tuple(times(part, scale=square) for part in middle.gap)
        says = ("a square is not negative",) * any(atom.args for atom, k in square.powers if k > 0)
        says = says or ("a square is not negative",) * (bool(square.powers) and not middle.rules)
        return middle._replace(term=times(middle.term, scale=square), rules=(*middle.rules, says), gap=gap)
    if not word and is_number:
        term, says = times(ops.squared_norm(build.mul(*outer_word)), scale=scale * outer_scale**2), _SQUARED_LENGTH
        if is_strict and outer.args:
            says = (nonzero(outer), ", so its length is positive")
    else:
        form = times(*values.flipped(outer_word), *word, *outer_word, scale=scale * outer_scale**2)
        term = ops.trace(form) if is_number and not form.is_scalar else form
        if outer.shape.cols == ONE:
            says = ("uᵀAu > 0 for definite A and u ≠ 0" if is_strict else "uᵀAu ≥ 0 for semidefinite A",)
        elif is_strict:
            says = ("BᵀAB ≻ 0 for definite A" if word else "BᵀB ≻ 0", " if B has full column rank")
        else:
            says = ("BᵀAB ⪰ 0 for semidefinite A" if word else "BᵀB ⪰ 0 for any B",)
    return Piece(term, (says, *middle.rules), middle.cited, is_strict and middle.is_strict)
