"""A function in pieces. The first condition that holds chooses the value."""

from collections.abc import Iterator

from derive import operators as ops
from derive.notation.elaboration.reader import Reader, scalar
from derive.notation.syntax import Node, Sign, links
from derive.operators.pieces import pieces
from derive.terms import InputError, Term, build

_SIGNS = {">": {1}, "≥": {0, 1}, "<": {-1}, "≤": {-1, 0}, "=": {0}, "≠": {-1, 1}}  # that left − right may have


def in_pieces(reader: Reader, node: Node) -> Term:
    values = [scalar(reader.term(value), "a function in pieces") for value in node.args[::2]]
    conditions = [list(_tests(reader, condition)) for condition in node.args[1::2]]
    if len(conditions) == len(values):
        if _cover_everything(conditions):
            conditions.pop()
        else:
            reader.gap("Do the pieces cover every value? Write otherwise for the last condition.", node.span)
            values.append(build.number(0))
    term = values.pop()
    for value, tests in zip(reversed(values), reversed(conditions), strict=True):
        for left, right, signs in reversed(tests):
            value = _where(left, right, signs, value, term)
        term = value
    return term


def _tests(reader: Reader, condition: Node) -> Iterator[tuple[Term, Term, set[int]]]:
    for left, sign, right in links(condition):
        first, second = (scalar(reader.term(side), "the condition of a piece") for side in (left, right))
        yield first, second, _signs_of(sign)


def _signs_of(sign: Sign) -> set[int]:
    if sign.text not in _SIGNS:
        raise InputError("the condition of a piece compares numbers, with <, ≤, >, ≥, = or ≠", sign.span)
    return _SIGNS[sign.text]


def _where(left: Term, right: Term, signs: set[int], value: Term, otherwise: Term) -> Term:
    """A weak condition is the failure of a strict one."""
    if 0 in signs:
        signs, value, otherwise = {-1, 1} - signs, otherwise, value
    larger, smaller = (right, left) if signs == {-1} else (left, right)
    zero = build.number(0)
    excess = larger if smaller == zero else build.neg(smaller) if larger == zero else build.sub(larger, smaller)
    return pieces(ops.absolute(excess) if len(signs) == 2 else excess, value, otherwise)


def _cover_everything(conditions: list[list[tuple[Term, Term, set[int]]]]) -> bool:
    """Whether one holds however the differences in them are signed, with no thought of how those are related."""
    pairs = [(left, right) for tests in conditions for left, right, _ in tests]
    if not pairs:
        return bool(conditions)

    def left_over(sign: int) -> Iterator[list[tuple[Term, Term, set[int]]]]:
        settled = {pairs[0]: sign, pairs[0][::-1]: -sign}
        for tests in conditions:
            if all(settled.get((left, right), next(iter(signs))) in signs for left, right, signs in tests):
                yield [test for test in tests if test[:2] not in settled]

    return [] in conditions or all(_cover_everything(list(left_over(sign))) for sign in (-1, 0, 1))
