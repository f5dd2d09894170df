"""Functions of numbers that meet arrays, and the numbers that are then added to every entry."""

from collections.abc import Callable
from functools import lru_cache

from derive import operators as ops
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.names import Name
from derive.notation.parsing.spellings import BY_WORD
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node
from derive.terms import InputError, Op, ShapeError, Term, build
from derive.terms.binding import free_symbols
from derive.terms.entrywise import as_applied, each

_UNDECLARED = 3  # the cost of an undeclared array inside a function: every way to make it a number is cheaper
_ONLY_OF_ENTRIES = ("", "sigma", "sigmoid", "softplus", "relu", "abs")  # of any other, f(A) may be a matrix function


def mapped(reader: Reader, function: Callable[..., Term], name: str, *terms: Term, beside: Term | None = None) -> Term:
    """The function of numbers, entry by entry where it meets arrays. `name` is as it was written."""
    arrays = [term for term in terms if not term.is_scalar]
    if not arrays:
        return function(*terms)
    if not (all(_is_surely_an_array(reader, array) for array in arrays) or _may_be_arrays(reader, arrays)):
        question = "is this a number, or an array that is taken entry by entry? Declare its shape"
        raise InputError(f"{question}; a power series of a matrix is outside the notation", arrays[0].span)
    arrays = reader.alike(*arrays)
    if unlike := next((array for array in arrays if array.shape != arrays[0].shape), None):
        raise ShapeError(f"{name} cannot pair the entries of {arrays[0].shape} and {unlike.shape}", unlike.span)
    is_plain = name in _ONLY_OF_ENTRIES or (reader.survey.has_entrywise and name not in ("exp", "log"))
    if not reader.is_draft and arrays[0].shape.is_square and not is_plain:
        move = "For each entry, define σ(t) := ... and write σ(A)"
        raise InputError(
            f"{show_name(name)} of a square matrix may be a power series, which is outside the notation. {move}"
        )
    reader.has_mapped = True
    return each(function, *map(reader.now, terms), beside=[beside] if beside else [])


def _is_surely_an_array(reader: Reader, term: Term) -> bool:
    survey = reader.survey
    arrays = [symbol.data for symbol in free_symbols(term) if symbol.op is Op.SYMBOL and not symbol.is_scalar]
    is_declared = any(name in survey.shapes or name in reader.scope.symbols for name in arrays)
    return not arrays or is_declared or any(Use.TRANSPOSED in survey.uses[name] for name in arrays)


def _may_be_arrays(reader: Reader, arrays: list[Term]) -> bool:
    """Undeclared capitals alone, as in log A or exp(−E/T), are numbers or nothing."""
    names = [symbol.data for array in arrays for symbol in free_symbols(array) if not symbol.is_scalar]
    is_called = not all(Name.of(str(name)).is_capital for name in names) or reader.survey.has_entrywise
    return is_called and reader.choose(("entrywise",), (False, 0), (True, _UNDECLARED))


@lru_cache(maxsize=1 << 12)  # a definition may be used many times
def holds_a_map(term: Term) -> bool:
    """Whether the array is made with a function of its entries, so that its power or reciprocal is one too."""
    if term.op is Op.NAMED:
        return holds_a_map(term.args[0])
    is_map = as_applied(term) is not None or term.op in (BY_WORD["softmax"], ops.hadamard)
    return is_map or (term.op in (Op.ADD, Op.NEG, Op.MUL, Op.DIV) and any(map(holds_a_map, term.args)))


def divided(reader: Reader, numerator: Term, denominator: Term) -> Term:
    """Where the text works entry by entry, so does a quotient of vectors."""
    if denominator.is_scalar:
        return build.div(numerator, denominator)
    if not (_works_by_entries(reader) and (not is_matrix(denominator) or holds_a_map(denominator))):
        raise InputError(
            f"cannot divide by what is {denominator.shape}; use an inverse, or ⊘ for each entry", denominator.span
        )
    return mapped(reader, build.div, "", numerator, denominator)


def spread(reader: Reader, node: Node, terms: list[Term]) -> list[Term]:
    """The summands, with ones beside each number: 1 − σ(Xw), or the b of σ(Xw + b)."""
    array = next((term for term in terms if not term.is_scalar), None)
    numbers = [term for term in terms if term.is_scalar]
    is_inside = node in reader.by_entries
    if array is None or not numbers or not (is_inside or _works_by_entries(reader)):
        return terms
    is_plain = all(not free_symbols(each) or any(x.op is ops.log for x in each.walk()) for each in numbers)
    is_plain |= all(any(x.op is BY_WORD["logsumexp"] for x in each.walk()) for each in numbers)
    is_square = is_matrix(array) and (array.shape.is_square or not reader.survey.shapes)
    if not (is_inside or is_plain) or (is_square and not any(map(holds_a_map, terms))):
        return terms
    if not (_is_surely_an_array(reader, array) or _may_be_arrays(reader, [array])):
        return terms
    reader.note("a number is added to each entry")
    ones = build.ones(*array.shape)
    return [_times(term, ones) if term.is_scalar else term for term in terms]


def _times(number: Term, ones: Term) -> Term:
    if number.op is Op.NEG:
        return build.neg(_times(number.args[0], ones))
    return ones if number == build.number(1) else build.mul(number, ones)


def _works_by_entries(reader: Reader) -> bool:
    """Whether the text has ⊙, or a function that takes arrays entry by entry has been met."""
    return reader.survey.has_entrywise or reader.has_mapped


def expect_arrays(reader: Reader, *arguments: Node) -> None:
    """The sums that make up the argument of a function of numbers are taken entry by entry too."""
    for node in arguments:
        if node.kind in (Kind.GROUP, Kind.NEG, Kind.ADD, Kind.FRACTION):
            reader.by_entries.add(node)
            expect_arrays(reader, *node.args)
