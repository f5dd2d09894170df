"""Readings of an unproved line under which one small edit mends it. Each is a special case of what may be meant."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from derive.notation import unicode
from derive.notation.syntax import Kind, Node, product, relate
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose import trees
from derive.notes.readings.attempts import Result, attempt, guessed
from derive.notes.readings.deciding import screened
from derive.notes.readings.narrowing import foldings, narrowings
from derive.notes.readings.posing import Question
from derive.notes.readings.reshaping import reshaped, squeezed
from derive.terms import UnsettledShapes

_TRIALS = 8
_SHORT, _LONG = 60, 100  # nodes. A longer claim is first searched with its definitions folded


def with_the_slip_in_view(fullest: Result, knowledge: Knowledge) -> Result:
    """Where no values meet all that came before, or definitions bury the slip, less of it may show one."""
    if fullest.status in ("proved", "misshapen"):
        return fullest
    is_decided = fullest.is_false or fullest.seems_true
    widest = fullest.question if is_decided else next(_decidable(fullest.question, knowledge), None)
    if misshapen := _unless_squeezed(replace(fullest, question=widest or fullest.question), knowledge):
        return misshapen
    wide = fullest if is_decided or widest is None else attempt(widest, knowledge)
    if not (wide.is_false and wide.problem):
        return fullest
    stages = foldings(fullest.question, knowledge)
    folded = [
        each for each in (stages[-1], stages[0]) if any(e.is_meaning for e in each.without - fullest.question.without)
    ]
    plain = [wide.question] if len([*wide.problem.claim.walk()]) <= _SHORT else []
    readings = (*plain, *folded, wide.question, *_uncorrelated([wide.question, *folded][-1], knowledge))
    results = (attempt(each, knowledge) for each in readings)
    found = next((each for each in results if not each.doubt and each.is_near_miss), None)
    found = found or (wide if wide.is_near_miss else None)
    return replace(found, question=wide.question) if found else fullest


def _decidable(fullest: Question, knowledge: Knowledge) -> Iterator[Question]:
    for question in narrowings(fullest, knowledge):
        if problem := guessed(replace(question, is_hasty=True), knowledge):
            trials = screened(problem.claim, problem.premises, _TRIALS)
            yield from [question] if trials.counterexample or trials.held else []


def _uncorrelated(question: Question, knowledge: Knowledge) -> Iterator[Question]:
    """Where a step keeps the squares of a sum, its cross terms are meant to vanish."""
    squares = (node.args[0] for node in question.right.walk() if trees.is_covariance(node) and node.data == "E")
    noises = {repr(name): name for each in squares for name in each.walk() if name.kind is Kind.NAME}
    if len(noises) > 1 and question.left.kind is Kind.FUNCTION and not question.goals:
        pairs = (product([a, Node(Kind.TRANSPOSE, (b,), "T")]) for a, b in combinations(noises.values(), 2))
        said = (relate(Node(Kind.FUNCTION, (pair,), "E"), "=", trees.zero()) for pair in pairs)
        yield replace(question, hypotheses=(*question.hypotheses, *said))


def _unless_squeezed(result: Result, knowledge: Knowledge) -> Result | None:
    """A line that fits only with shapes that nobody means is misshapen, if an edit makes it fit and hold."""
    squares = squeezed(result.problem, knowledge) if result.problem and not result.problem.generalised else []
    nodes = result.question.nodes
    is_short = len(nodes) <= _LONG and any(node.kind is Kind.TRANSPOSE for node in nodes)
    is_suspect = squares or (is_short and isinstance(result.error, UnsettledShapes))
    if not (is_suspect and reshaped(result.question, knowledge)):
        return None
    reason = f" unless {unicode(squares[0])} is square" if squares else f": {result.reason}"
    return Result("misshapen", result.question, f"the shapes do not fit{reason}", error=result.error)
