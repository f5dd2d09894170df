"""A matrix may have a property that the words give it, or that its letter has by custom."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from derive import operators as ops
from derive.notation import describe, unicode
from derive.notes.prose.trees import parts
from derive.notes.readings.doubts.case import FalseLine
from derive.notes.readings.posing import pose
from derive.terms import ONE, InputError, Statement, Term, build
from derive.terms import statement as say

_GENERAL = re.compile(
    r"not (?:necessarily |be |assumed )*symmetric|non-?symmetric|asymmetric|(?:general|arbitrary) (?:square )?matri"
)
_PLAIN_LETTERS = ("A", "B", "X")  # no custom makes these symmetric
_PROJECTION_LETTERS = ("H", "P", "M")
_SYMMETRIC_LETTERS = (*_PROJECTION_LETTERS, "C", "K", "S", "Sigma", "Omega")
_ORTHONORMAL_LETTERS = ("U", "V", "Q", "P", "Gamma", "u", "v", "q")
_DIAGONAL_LETTERS = ("D", "S", "Sigma", "Lambda", "Delta")


def _gram(term: Term) -> Statement:
    return say.equal(build.mul(build.transpose(term), term), build.identity(term.shape.cols))


def _centred(term: Term) -> Statement:
    total = build.mul(build.ones(1, term.shape.rows), term)
    return say.equal(total, build.zero(total.shape))


def _is_square(term: Term) -> bool:
    return term.shape.is_square


# Words near the line, with what they may say of a symbol, and of which symbols.
_HINTS: list[tuple[str, Callable[[Term], Statement], Callable[[Term], bool]]] = [
    (r"symmetr", say.symmetric, _is_square),
    (
        r"orthonormal|orthogonal(?! (?:to|proj))|unitary|unit (?:vector|norm|length)|normali[sz]ed",
        _gram,
        lambda _: True,
    ),
    (r"diagonal", ops.is_diagonal, _is_square),
    (r"idempot|projection|projector", lambda term: say.equal(ops.power(term, 2), term), _is_square),
    (
        r"cent(?:e?red|e?ring)|standardi[sz]|demean|mean[- ]zero|zero[- ]mean",
        _centred,
        lambda term: term.shape.rows != ONE,
    ),
]


def _is_described(case: FalseLine, symbol: Term) -> bool:
    """Of a matrix that is said to be definite, diagonal or orthogonal, the author has said what matters."""
    kinds = [_gram(symbol)]
    if _is_square(symbol):
        kinds += [say.positive(symbol), say.nonnegative(symbol), ops.is_diagonal(symbol)]
    return not symbol.is_scalar and any(kind in case.problem.facts for kind in kinds)


def _squares(case: FalseLine) -> list[Term]:
    """The matrices that are square by their use on the left, and not only by a transpose lost on the right."""
    squares = [each for each in case.symbols.values() if each.shape.is_square and not each.is_scalar]
    squares = [each for each in squares if each.data != "X" or not case.knowledge.overview.has_design]
    question = case.result.question
    try:
        alone = pose(replace(question, right=question.left, sign="="), case.knowledge).scope.symbols if squares else {}
    except InputError:
        return squares
    usual = [each for each in squares if parts(each.data).letter in _SYMMETRIC_LETTERS]
    return [each for each in squares if each in usual or alone.get(each.data, each).shape.is_square]


def _is_plain(case: FalseLine, symbol: Term) -> bool:
    """Its shape is declared, and the words so far leave no room for a symmetry."""
    knowledge = case.knowledge
    is_silent = knowledge.overview.is_english and not knowledge.may_be_symmetric and "symmetr" not in case.line.nearby
    return is_silent and symbol.data in _PLAIN_LETTERS and symbol.data in knowledge.shapes


def _signs_and_symmetry(case: FalseLine) -> str | None:
    squares = [] if _GENERAL.search(case.line.nearby) else _squares(case)
    squares = [each for each in squares if not (_is_described(case, each) or _is_plain(case, each))]
    scalars = [each for each in case.symbols.values() if each.is_scalar]
    for adjective, guess, symbols in (
        ("symmetric", say.symmetric, squares),
        ("positive", say.positive, scalars),
        ("positive definite", say.positive, squares + scalars),
    ):
        open_ = [each for each in symbols if guess(each) not in case.problem.facts]
        if open_ and case.survives(*map(guess, open_)):
            needed = next(([each] for each in open_[: len(open_) > 1 and None] if case.survives(guess(each))), open_)
            names = " and ".join(map(unicode, needed))
            return f"it is false in general; {'are' if needed[1:] else 'is'} {names} {adjective}?"
    return None


def _hinted(case: FalseLine) -> Iterator[list[Statement]]:
    arrays = [each for each in case.symbols.values() if not each.is_scalar and not _is_described(case, each)]
    for words, guess, applies in _HINTS:
        if re.search(words, case.line.nearby, re.IGNORECASE) and not _GENERAL.search(case.line.nearby):
            among = _squares(case) if applies is _is_square else arrays
            guesses = [guess(each) for each in arrays if each in among and applies(each)]
            yield from ([each] for each in guesses)
            yield from [guesses] * (len(guesses) > 1)


def _words(case: FalseLine) -> str | None:
    guesses = next((guesses for guesses in _hinted(case) if case.survives(*guesses)), None)
    return f"it is false in general; is it meant that {' and '.join(map(describe, guesses))}?" if guesses else None


def _projections(case: FalseLine) -> str | None:
    letters = [each for each in _squares(case) if parts(each.data).letter in _PROJECTION_LETTERS]
    guesses = [fact for each in letters for fact in (say.symmetric(each), say.equal(ops.power(each, 2), each))]
    if guesses and not any(_is_described(case, each) for each in letters) and case.survives(*guesses):
        return f"it is false in general; is {unicode(letters[0])} a projection?"
    return None


def decomposition(case: FalseLine) -> str | None:
    """In UDVᵀ and QΛQᵀ the outer factors are orthonormal, and often square, and the middle one is diagonal."""
    facts = case.problem.facts
    reached = case.problem.scope.symbols.values()
    free = [each for each in reached if not each.is_scalar and not _is_described(case, each)]
    bases = [each for each in free if parts(each.data).letter in _ORTHONORMAL_LETTERS]
    bases += [each for each in reached if not each.is_scalar and _gram(each) in facts]
    if not (bases and case.knowledge.overview.mentions_decompositions):
        return None
    diagonals = [each for each in free if parts(each.data).letter in _DIAGONAL_LETTERS and _is_square(each)]
    thin = [*map(_gram, bases), *map(ops.is_diagonal, diagonals)]
    open_ = [each for each in bases if each.data not in case.problem.scope.declared and each.shape.cols != ONE]
    full = [[_gram(build.transpose(each))] for each in open_]
    for guesses in ([*thin, *more] for more in ([], *full, [each for (each,) in full])):
        if (new := [guess for guess in guesses if guess not in facts]) and case.survives(*new):
            return f"it is false in general; is it meant that {' and '.join(map(describe, new))}?"
    return None


def _full_rank(case: FalseLine) -> str | None:
    """Authors take full rank for granted."""
    verdict = case.result.verdict
    for repair in verdict.repairs if verdict and not case.result.is_near_miss else ():
        added = [fact for fact in repair.facts if verdict and fact not in verdict.facts]
        if len(added) == 1 and added[0].left.op is ops.rank:
            return f"it is false in general; is it meant that {describe(added[0])}?"
    return None


DOUBTS = (_signs_and_symmetry, _words, _projections, decomposition, _full_rank)
