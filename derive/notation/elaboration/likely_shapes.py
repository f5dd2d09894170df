"""Whether an undeclared symbol is a number, a vector or a matrix, as its letter and its uses suggest."""

from derive.notation.elaboration.evidence import VECTOR_LETTERS, Use
from derive.notation.names import SQUARED, Name

_SOMETIMES_VECTORS = {*"BCDEFGRTUVWZ", "Theta"}
_SOMETIMES_SCALARS = {*"CDEFJKLMNRSTZ"}
_OFTEN_SCALARS = {*"CLNT"}
_SCALAR, _VECTOR, _ROW, _MATRIX = (False, False), (True, False), (False, True), (True, True)
_Options = list[tuple[tuple[bool, bool], float]]
PLAINEST: _Options = [(_SCALAR, 0), (_VECTOR, 1), (_MATRIX, 2)]


def kinds(key: str, uses: set[Use]) -> _Options:
    """Whether the symbol has several rows and several columns: the reasonable answers, each with its cost."""
    written = Name.of(key)
    if key.endswith(SQUARED):
        return [(_SCALAR, 0)]
    if written.is_word:
        return PLAINEST
    if written.is_capital:
        return _capital_kinds(written, uses)
    if Use.MATRIX in uses or (Use.BETWEEN in uses and not uses & {Use.SCALAR, Use.SQUARED, Use.ORDERED}):
        return [(_MATRIX, 0), (_VECTOR, 1), (_SCALAR, 2)]
    if Use.TRANSPOSED in uses:
        return [(_VECTOR, 0)] if Use.AFTER_MATRIX in uses else [(_VECTOR, 0), (_ROW, 4)]
    if Use.JOINED in uses and Use.SCALAR not in uses:
        return [(_VECTOR, 0), (_SCALAR, 3), *[(_MATRIX, 1)] * (written.letter not in VECTOR_LETTERS)]
    is_vector_letter = written.letter in VECTOR_LETTERS
    if Use.AFTER_MATRIX in uses and written.letter in "uvwxyz" and Use.SCALAR not in uses and Use.SQUARED in uses:
        return [(_VECTOR, 0), (_SCALAR, 1)]
    is_signed = Use.ORDERED in uses and Use.SQUARED not in uses  # x ≥ 0 is said of vectors too
    if (
        (is_signed if Use.AFTER_MATRIX in uses else Use.AFTER_ARRAY in uses)
        and is_vector_letter
        and Use.SCALAR not in uses
    ):
        return [(_VECTOR, 0), (_SCALAR, 2)]
    if uses & {Use.SCALAR, Use.SQUARE, Use.SQUARED, Use.ORDERED} and Use.INDEXED not in uses:
        return [(_SCALAR, 0), (_VECTOR, 2)]
    if Use.AFTER_MATRIX in uses and is_vector_letter and written.letter not in ("a", "b"):
        return [(_VECTOR, 0)]
    if Use.PAIRED in uses and not uses & {Use.INDEXED, Use.AFTER_MATRIX}:
        return [(_SCALAR, 0), (_VECTOR, 1)]
    is_operand = Use.AFTER_MATRIX in uses and written.letter in (*"cdmpst", "alpha", "gamma")
    if is_vector_letter or is_operand or uses & {Use.INDEXED, Use.LONG}:
        return [(_VECTOR, 0), (_SCALAR, 1 if written.letter in "uvwxyz" else 0.9), (_ROW, 4)]
    return [(_SCALAR, 0), (_VECTOR, 1)]


def _capital_kinds(name: Name, uses: set[Use]) -> _Options:
    """A capital is a matrix. Some may be scalars where they stand as such, but never A or B: e^A is no number."""
    letter = name.letter
    kinds: _Options = [(_MATRIX, 0)]
    if Use.ARROW in uses and Use.SQUARE not in uses:
        return [(_VECTOR, 0), (_MATRIX, 2)]
    if Use.SQUARE in uses and Use.SCALAR not in uses:
        return kinds
    is_mapped = letter == "X" and Use.AFTER_MATRIX in uses and Use.TRANSPOSED not in uses  # as in Y = AX + b
    if letter == "Y" or is_mapped or letter in _SOMETIMES_VECTORS or uses & {Use.ALONE, Use.INDEXED, Use.LONG}:
        kinds.append((_VECTOR, 0.9 if letter == "Y" else 2))
    if (Use.DRAWN in uses or "bar" in name.marks) and Use.TRANSPOSED not in uses:
        return [*kinds, (_SCALAR, 2.5)]
    if uses & {Use.TRANSPOSED, Use.AFTER_MATRIX, Use.EXPONENTIATED} or letter not in _SOMETIMES_SCALARS:
        return kinds
    if Use.SCALAR in uses or (Use.ORDERED in uses and letter in _OFTEN_SCALARS):
        return [(_SCALAR, 0), *((kind, cost + 2) for kind, cost in kinds)]
    is_possible = uses & {Use.ALONE, Use.ORDERED, Use.COUNT, Use.WEIGHT} or letter in ("N", "R")
    return [*kinds, (_SCALAR, 2.5)] if is_possible else kinds
