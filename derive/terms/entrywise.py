"""A function of numbers, taken entry by entry: f(v) is Σ f(vᵢ)eᵢ, and f(A) is Σ f(Aᵢⱼ)eᵢeⱼᵀ."""

from collections.abc import Callable, Sequence
from itertools import chain, count

from derive.terms import build
from derive.terms.binding import free_symbols
from derive.terms.sizes import ONE, Shape
from derive.terms.term import Op, Term


def spare_indices(shape: Shape, beside: Sequence[Term]) -> list[Term]:
    """One for each side of the shape that is longer than 1."""
    taken = {symbol.data for term in beside for symbol in free_symbols(term) if symbol.op is Op.UNIT}
    names = (name for name in chain("ijkl", ("i" + "′" * k for k in count(1))) if name not in taken)
    return [build.unit(next(names), length) for length in shape if length != ONE]


def entry_at(array: Term, indices: Sequence[Term]) -> Term:
    """A number stands for itself at every place."""
    if array.is_scalar:
        return array
    entry = build.transpose(array) if array.shape.rows == ONE else array
    for index in indices:
        entry = build.row(entry, index)
    return entry


def each(function: Callable[..., Term], *arrays: Term, beside: Sequence[Term] = ()) -> Term:
    """The arrays have one shape, or are numbers. `beside` holds any free indices of the function's own."""
    shape = next((array.shape for array in arrays if not array.is_scalar), None)
    if shape is None:
        return function(*arrays)
    indices = spare_indices(shape, [*arrays, *beside])
    value = function(*(entry_at(array, indices) for array in arrays))
    places = [indices[0]] if shape.rows != ONE else []
    places += [build.transpose(indices[-1])] if shape.cols != ONE else []
    value = build.mul(value, *places)
    for index in indices:
        value = build.summation(value, index)
    return value


def typical_entry(term: Term) -> tuple[Term, list[Term]] | None:
    """a and the indices, for Σ a·eᵢ or Σ a·eᵢeⱼᵀ."""
    indices: list[Term] = []
    inner = term
    while inner.op is Op.SUM and len(indices) < 2:
        inner, indices = inner.args[0], [inner.args[1], *indices]
    places = [*indices[: term.shape.rows != ONE], *map(build.transpose, indices[-1:] * (term.shape.cols != ONE))]
    is_placed = indices and inner.op is Op.MUL and list(inner.args[1:]) == places and len(places) == len(indices)
    return (inner.args[0], indices) if is_placed and inner.args[0].is_scalar else None


def as_applied(term: Term) -> Term | None:
    """f(v) for Σ f(vᵢ)eᵢ: the node of f with whole arrays for its arguments. It serves only to be shown."""
    if term.op is not Op.SUM or not (found := typical_entry(term)):
        return None
    node, indices = found
    shown = {Op.NAMED: 1, Op.DERIVATIVE: 2}.get(node.op, 0) if isinstance(node.op, Op) else 0
    if node.op in (Op.ADD, Op.NEG, Op.MUL, Op.ENTRY, Op.SUM, Op.PRODUCT, Op.TRANSPOSE):
        return None
    arrays = [whole_array(argument, indices, term.shape) for argument in node.args[shown:]]
    if None in arrays or all(array and array.is_scalar for array in arrays):
        return None
    return Term(node.op, (*node.args[:shown], *filter(None, arrays)), term.shape, node.data)


def whole_array(entry: Term, indices: Sequence[Term], shape: Shape) -> Term | None:
    """The array that has this entry at the indices, or the number that it is at each."""
    if {*indices}.isdisjoint(free_symbols(entry)):
        return entry if entry.is_scalar else None
    array = entry
    for index in reversed(indices):
        if array.op not in (Op.ENTRY, Op.ROW) or array.args[1] != index:
            return None
        array = array.args[0]
    array = array.args[0] if shape.rows == ONE and array.op is Op.TRANSPOSE else array
    return array if array.shape == shape and {*indices}.isdisjoint(free_symbols(array)) else None
