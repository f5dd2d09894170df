"""An operator of the table meets its operands, whose sizes are fitted to its shape."""

from collections.abc import Sequence
from math import prod

from derive import operators as ops
from derive.notation.choices import Amendment
from derive.notation.elaboration import entrywise
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row, scalar
from derive.notation.limits import check_size
from derive.notation.parsing.spellings import BY_WORD, INFIXES
from derive.notation.printing.text import unicode
from derive.operators.record import signature
from derive.terms import ONE, InputError, Op, Shape, ShapeError, Size, Span, Term, build
from derive.terms.binding import free_symbols


def apply(reader: Reader, operator: ops.Operator, *terms: Term) -> Term:
    if len(terms) != len(operator.takes):
        raise InputError(f"{operator.written.word} cannot take {len(terms)} argument{'s' * (len(terms) != 1)}")
    if operator.takes_numbers:
        return entrywise.mapped(reader, operator, operator.written.word, *terms)
    fitted = [_as_taken(operator, pattern, term) for pattern, term in zip(operator.takes, terms, strict=True)]
    _fit(reader, operator.shape, fitted)
    result = operator(*map(reader.now, fitted))
    return build.transpose(result) if fitted[0] is not terms[0] and is_column(result) else result  # a row gives a row


def _as_taken(operator: ops.Operator, pattern: Shape, term: Term) -> Term:
    """A row serves for a vector. Where a number is taken, an array is outside the notation, and not ill-shaped."""
    if pattern.is_scalar:
        return scalar(term, operator.noun)
    return build.transpose(term) if pattern.cols == ONE and is_row(term) else term


def _fit(reader: Reader, shape: str, terms: Sequence[Term]) -> Shape | None:
    """The shape of the result, if the operands' sizes can be made to fit."""
    takes, gives = signature(shape)
    sizes: dict[str, Size] = {}
    pairs = (pair for pattern, term in zip(takes, terms, strict=True) for pair in zip(pattern, term.shape, strict=True))
    fits = [reader.fit(sizes.setdefault(letter.name, size), size) for letter, size in pairs if letter.name]
    factors = [[sizes[letter] for letter in letters] for letters in gives]
    for several in (each for each in factors if each[1:]):
        reader.unifier.remember_product(several)
    return Shape(*(check_size(prod(each, start=ONE), None) for each in factors)) if all(fits) else None


def joined(reader: Reader, sign: str, left: Term, right: Term, place: Span | None) -> Term:
    """left ⊙ right, where each side is a whole product."""
    written = INFIXES[sign]
    operator = BY_WORD[written.word]
    if reader.is_lenient and written.stranger:
        name, shape = written.stranger
        answers = (
            (False, Amendment("", "", "stated")),
            (True, Amendment(f"{sign} is {name}", "write it column by column")),
        )
        if reader.doubt(("sign", name), place, *answers) and (fitting := _fit(reader, shape, [left, right])):
            return build.ones(*fitting)  # only its shape matters
    try:
        term = apply(reader, operator, left, right)
    except ShapeError:
        if is_matrix(left) != is_matrix(right):
            reader.gap(f"{sign} does not repeat a vector along a matrix; write diag(w) X for that.", place)
        if Op.MUL not in (left.op, right.op):
            raise
        shapes = f"{reader.now(left).shape} and {reader.now(right).shape}"
        raise InputError(f"the sides of {sign} are {shapes}; add brackets to say what it joins") from None
    for side in (side for side in term.args if side.is_scalar and side.op in (Op.SYMBOL, Op.ENTRY, Op.TRANSPOSE)):
        if not all(reader.survey.is_known(each.data) for each in free_symbols(side) if each.op is Op.SYMBOL):
            reader.gap(
                f"{unicode(side)} fits only as a number beside {sign}. Declare the shapes.", place, spoils_proofs=True
            )
    if not (rival := written.rival(*term.args)):
        return term
    usual = Amendment(f"{sign} is the {operator.name}", f"write {written.word}(a, b)", "convention")
    other = Amendment(f"{sign} is {rival[1]}", "write that out", cost=2)
    return reader.doubt(
        ("sign", place and place.text[place.start : place.end]),
        place,
        (term, usual),
        (rival[0], other),
    )
