"""The repair of a line whose shapes do not fit: one transpose, one trace, one factor, or the order of two."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from derive import operators as ops
from derive.notation.syntax import Kind, Node, product
from derive.notes.context.knowledge import Knowledge
from derive.notes.prose import trees
from derive.notes.readings.attempts import Result, attempt, guessed, survives
from derive.notes.readings.posing import PosedLine, Question, symbols_of
from derive.terms import Term

_MOST_EDITS = 50  # of each kind
_MOST_FACTORS = 4  # that are tried as the missing one
_OPAQUE = (Kind.CALL, Kind.OPTIMUM, Kind.TRANSPOSE)
Change = Callable[[Node], Iterator[Node]]


def reshaped(question: Question, knowledge: Knowledge) -> Result | None:
    """The line after the first small edit with which it fits and holds in exact trials."""
    supposed = (each for each in question.context(knowledge)[0] if each.is_supposed)
    question = question.forgetting(supposed)  # an edit that only repeats one of these shows no slip
    above = (node for entry in question.context(knowledge)[0] if entry.is_meaning for node in entry.body.walk())
    names = {node.data.text: node for node in (*question.nodes, *above) if _is_name(node)}
    arrays = sorted(
        names, key=lambda name: knowledge.key(names[name].data) not in {*knowledge.matrices, *knowledge.shapes}
    )
    factors = [each for name in arrays[:_MOST_FACTORS] for each in (names[name], _transposed(names[name]))]
    changes = (_transpositions, _rearrangements, _traces, partial(_insertions, factors=factors))
    edited = (each for change in changes for each in islice(_questions(question, change), _MOST_EDITS))
    found = next((each for each in edited if not _is_trivial(each) and _is_mended(each, knowledge)), None)
    return attempt(replace(found, is_hasty=False), knowledge) if found else None


def _is_trivial(question: Question) -> bool:
    """Nobody meant to write the same on both sides."""
    return question.left is not question.right and trees.alike(question.left, question.right)


def _is_mended(question: Question, knowledge: Knowledge) -> bool:
    problem = guessed(question, knowledge)
    return problem is not None and not squeezed(problem, knowledge) and survives(question, knowledge)


def squeezed(problem: PosedLine, knowledge: Knowledge) -> list[Term]:
    """What is read as square, though nothing says so: a design that is not inverted, or a response."""
    inverted = {node.args[0] for node in problem.claim.walk() if node.op in (ops.inverse, ops.det)}
    free = (each for name, each in symbols_of(*problem.claim.sides).items() if name not in problem.scope.declared)
    oblong = (each for each in free if each.data in knowledge.overview.designs or trees.parts(each.data).letter in "yY")
    return [each for each in oblong if each.shape.is_square and not each.is_scalar and each not in inverted]


def fits_transposed(question: Question, knowledge: Knowledge) -> bool:
    return any(guessed(each, knowledge) for each in islice(_questions(question, _transpositions), _MOST_EDITS))


def _questions(question: Question, change: Change) -> Iterator[Question]:
    question = replace(question, is_hasty=True)
    if question.left is question.right:  # one expression, such as the body of a definition
        yield from (replace(question, left=each, right=each) for each in _edits(question.left, change))
        return
    yield from (replace(question, right=each) for each in _edits(question.right, change))
    yield from (replace(question, left=each) for each in _edits(question.left, change))


def _is_name(node: Node) -> bool:
    return node.kind is Kind.NAME and node.data.letter != "I"


def _transposed(node: Node) -> Node:
    return node.args[0] if node.kind is Kind.TRANSPOSE else Node(Kind.TRANSPOSE, (node,), "T")


def _is_operand(node: Node) -> bool:
    return _is_name(node) or node.kind in (Kind.GROUP, Kind.TRANSPOSE)


def _factors(node: Node) -> list[Node]:
    """None where a slash or a ⊙ stands between them."""
    if node.kind is Kind.PRODUCT:
        return list(node.args) if set(node.data) <= {"", " ", "·"} else []
    return [node] if _is_operand(node) else []


def _transpositions(node: Node) -> Iterator[Node]:
    if _is_operand(node):
        yield _transposed(node)


def _rearrangements(node: Node) -> Iterator[Node]:
    """Two neighbours swapped, or one factor left out."""
    parts = _factors(node)
    yield from (product([*parts[:k], parts[k + 1], parts[k], *parts[k + 2 :]]) for k in range(len(parts) - 1))
    yield from (product([*parts[:k], *parts[k + 1 :]]) for k in range(len(parts)) if parts[1:])


def _traces(node: Node) -> Iterator[Node]:
    if node.kind is Kind.SUM:
        yield replace(node, args=(Node(Kind.FUNCTION, node.args[:1], "tr"), *node.args[1:]))


def _insertions(node: Node, factors: list[Node]) -> Iterator[Node]:
    if node.kind is Kind.SUM:
        body = Node(Kind.GROUP, node.args[:1], "(")
        yield from (replace(node, args=(product([body, new]), *node.args[1:])) for new in factors)
    parts = _factors(node)
    yield from (product([*parts[:k], new, *parts[k:]]) for k in range(len(parts) + 1) for new in factors if parts)


def _edits(node: Node, change: Change) -> Iterator[Node]:
    """The tree with the change made in one place, outermost first."""
    yield from change(node)
    for k, child in enumerate(node.args[:1] if node.kind in (Kind.DERIVATIVE, Kind.POWER, Kind.SUM) else node.args):
        if node.kind not in _OPAQUE or child.kind is Kind.GROUP:
            yield from (replace(node, args=(*node.args[:k], new, *node.args[k + 1 :])) for new in _edits(child, change))
