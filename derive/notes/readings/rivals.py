"""The rival readings of a false line: what a careful reader might take it to mean. None counts until it is tried."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from derive import operators as ops
from derive.notation import Family
from derive.notation.scope import Part
from derive.notation.syntax import Kind, relate
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import NoteLine
from derive.notes.prose import trees
from derive.notes.prose.overview import skeleton
from derive.notes.readings.amendments import Amendment, Assume, Rename, Reread
from derive.notes.readings.attempts import Result, posed
from derive.notes.readings.posing import PosedLine, Question, symbols_of
from derive.notes.readings.rounding import roundings
from derive.terms import ONE, Op, Relation, Statement, Term, build
from derive.terms import statement as say
from derive.terms.binding import size_names

_GENERAL = re.compile(
    r"not (?:necessarily |be |assumed )*symmetric|non-?symmetric|asymmetric|(?:general|arbitrary) (?:square )?matri"
)
_PLAIN_LETTERS = ("A", "B", "X")  # no custom makes these symmetric
_LINES: tuple[Part, ...] = ("rows", "columns", "row vectors")


def _gram(term: Term) -> list[Statement]:
    return [say.equal(build.mul(build.transpose(term), term), build.identity(term.shape.cols))]


def _centred(term: Term) -> list[Statement]:
    total = build.mul(build.ones(1, term.shape.rows), term)
    return [say.equal(total, build.zero(total.shape))] * (term.shape.rows != ONE)


class Custom(NamedTuple):
    """A property that goes unsaid of symbols with these letters, or near these words."""

    facts: Callable[[Term], list[Statement]]
    needs_square: bool
    letters: str
    words: str


_CUSTOMS = (
    Custom(_gram, False, "", r"orthonormal|orthogonal(?! (?:to|proj))|unitary|unit \w|normali[sz]ed"),
    Custom(lambda term: [ops.is_diagonal(term)], True, "Lambda", "diagonal"),
    Custom(lambda term: [say.symmetric(term), say.equal(ops.power(term, 2), term)], True, "H P M", "idempot|project"),
    Custom(_centred, False, "", r"cent(?:e?red|e?ring)|standardi[sz]|demean|mean[- ]zero|zero[- ]mean"),
)
_BASES, _SPECTRA = ("U", "V", "Q", "P", "Gamma", "u", "v", "q"), ("D", "S", "Sigma", "Lambda", "Delta")
_SYMMETRIC_LETTERS = ("H", "P", "M", "C", "K", "S", "Sigma", "Omega")


def rivals(result: Result, problem: PosedLine, line: NoteLine, knowledge: Knowledge) -> Iterator[Amendment]:
    """The likeliest first."""
    question = result.question
    yield from roundings(question, problem, knowledge)
    yield from _renamings(question, problem, knowledge)
    yield from _other_families(question, problem, knowledge)
    guessed = (
        tuple(fact for fact in facts if fact not in problem.facts) for facts in _guesses(result, line, knowledge)
    )
    yield from map(Assume, dict.fromkeys(filter(None, guessed)))
    yield from _recollections(question, line, knowledge)


def _renamings(question: Question, problem: PosedLine, knowledge: Knowledge) -> Iterator[Rename]:
    """y may be Y. And away from the objective, λ commonly absorbs a factor 2 or n."""
    symbols = symbols_of(*problem.claim.sides)
    for name, symbol in symbols.items():
        if name.islower() and (twin := symbols.get(name.upper())) and twin.shape == symbol.shape:
            yield Rename(twin, symbol)
    if (penalty := symbols.get("lambda")) and question.goals and question.goals[0].section != knowledge.section:
        two, sizes = build.number(2), [*map(build.size, size_names(problem.claim.sides))]
        for factor in (two, *sizes, *(build.mul(two, size) for size in sizes)):
            yield from (Rename(penalty, each) for each in (build.mul(factor, penalty), build.div(penalty, factor)))


def _other_families(question: Question, problem: PosedLine, knowledge: Knowledge) -> Iterator[Reread]:
    """Unless the words say which, qᵢ may be a column of Q as well as a row."""
    for stem, family in problem.scope.families.items():
        for part in _LINES if family.part != "entries" and stem not in knowledge.families else ():
            if part != family.part:
                other = replace(question, families=((stem, Family(family.parent, part)),))
                yield Reread(other, f"it is false unless the {stem}_i are the {part} of {family.parent}; are they?")


def _guesses(result: Result, line: NoteLine, knowledge: Knowledge) -> Iterator[list[Statement]]:
    """Each property of one symbol, and then of all that may have it."""
    assert result.problem is not None
    problem = result.problem
    symbols = list(symbols_of(*problem.claim.sides).values())
    scalars = [each for each in symbols if each.is_scalar]
    arrays = [each for each in symbols if not (each.is_scalar or _is_described(each, problem))]
    arrays = [each for each in arrays if not (problem.equations and each == problem.claim.left)]  # it is solved for
    squares = [] if _GENERAL.search(line.nearby) else _squares(arrays, result.question, knowledge)
    may_be = knowledge.may_be_symmetric or not knowledge.overview.is_english or "symmetr" in line.nearby
    unsaid = [each for each in squares if may_be or each.data not in {*_PLAIN_LETTERS} & knowledge.shapes.keys()]
    unsaid = [each for each in unsaid if "symmetr" in line.nearby or not _is_a_factor(each, problem)]
    groups = [[[say.symmetric(each)] for each in unsaid], [[say.positive(each)] for each in scalars]]
    for label in (each for each in scalars if _letter(each) in "yt" and each != problem.claim.left):
        yield from ([say.equal(ops.power(label, 2), square)] for square in (build.number(1), label))  # ±1, or 0 and 1
    for custom in _CUSTOMS:
        is_hinted = re.search(custom.words, line.nearby, re.IGNORECASE)
        among = squares if custom.needs_square else arrays
        groups.append([custom.facts(each) for each in among if is_hinted or _letter(each) in custom.letters.split()])
    for group in (*groups, [[say.positive(each)] for each in (*unsaid, *scalars)]):
        yield from group
        yield [fact for facts in group for fact in facts]
    if knowledge.overview.mentions_decompositions:
        yield from _decompositions(problem)
    for repair in () if result.is_near_miss or result.verdict is None else result.verdict.repairs:
        yield [fact for fact in repair.facts if fact.left.op is ops.rank]  # authors take full rank for granted


def _letter(symbol: Term) -> str:
    return trees.parts(symbol.data).letter


def _is_a_factor(symbol: Term, problem: PosedLine) -> bool:
    """The L of Σ = LᵀL, and the W of WΛWᵀ."""
    sides = [
        side for fact in problem.facts if fact.relation is Relation.EQUAL for side in fact.sides if side.op is Op.MUL
    ]
    return any({side.args[0], side.args[-1]} == {symbol, build.transpose(symbol)} for side in sides) and (
        _letter(symbol) not in _SYMMETRIC_LETTERS
    )


def _is_described(symbol: Term, problem: PosedLine) -> bool:
    """Of a matrix that is said to be definite, diagonal or orthogonal, the author has said what matters."""
    kinds = (say.positive, say.nonnegative, ops.is_diagonal) if symbol.shape.is_square else ()
    return any(fact in problem.facts for fact in (*_gram(symbol), *(kind(symbol) for kind in kinds)))


def _squares(arrays: list[Term], question: Question, knowledge: Knowledge) -> list[Term]:
    """The matrices that are square by their use on the left, and not only by a transpose lost on the right."""
    squares = [
        each for each in arrays if each.shape.is_square and (each.data != "X" or not knowledge.overview.has_design)
    ]
    left = posed(replace(question, right=question.left, sign="="), knowledge).problem if squares else None
    alone = left.scope.symbols if left else {}
    return [
        each for each in squares if _letter(each) in _SYMMETRIC_LETTERS or alone.get(each.data, each).shape.is_square
    ]


def _decompositions(problem: PosedLine) -> Iterator[list[Statement]]:
    """In UDVᵀ and QΛQᵀ the outer factors are orthonormal, and often square, and the middle one is diagonal."""
    arrays = [each for each in problem.scope.symbols.values() if not each.is_scalar]
    free = [each for each in arrays if not _is_described(each, problem)]
    bases = [each for each in arrays if (each in free and _letter(each) in _BASES) or _gram(each)[0] in problem.facts]
    thin = [fact for each in bases for fact in _gram(each)]
    thin += [ops.is_diagonal(each) for each in free if _letter(each) in _SPECTRA and each.shape.is_square]
    open_ = (each for each in bases if each.data not in problem.scope.declared and each.shape.cols != ONE)
    full = [_gram(build.transpose(each)) for each in open_]
    yield from ([*thin, *more] for more in ([], *full, [each for (each,) in full]) if bases)


def _recollections(question: Question, line: NoteLine, knowledge: Knowledge) -> Iterator[Reread]:
    """An earlier hypothesis or meaning may still be in the author's mind, and so may a constraint or a remark."""
    entries, reached = question.context(knowledge)
    older = [entry.replaces for entry in entries if entry.replaces]
    for entry in (*older, *(each for each in knowledge.lapsed if each.about <= reached)):
        other = replace(question, instead=(entry,)) if entry.is_meaning else replace(question, hypotheses=(entry.tree,))
        if entry.place:
            yield Reread(
                replace(other, optional=True), f"it is false unless line {entry.place.line} still applies; does it?"
            )
    for entry in sorted(question.without, key=lambda each: each.serial):
        if entry.place and entry.about <= reached:
            other = replace(question, without=question.without - {entry})
            yield Reread(other, f"it is false unless line {entry.place.line} still applies; does it?")
    if question.goals or trees.has(question.left, Kind.DERIVATIVE):
        return
    spelled = {skeleton(text): node for text, node in trees.parts_with_text(question.left, question.right)}
    for aside in knowledge.overview.asides:
        place = aside.place
        is_here = place.source is line.source and place.start <= line.chain.signs[0].start < place.end
        for text, node in () if is_here and not line.chain.remarks else spelled.items():
            if len(text) > 3 and aside.has_left_side(text):
                said = relate(node, "=", trees.zero() if aside.value == "0" else trees.symbol("I"))
                asks = f"it is false unless {node.text} = {aside.value}, as near line {place.line}; is it?"
                yield Reread(replace(question, hypotheses=(said,)), asks)
