"""An undefined function is known only by its entries and their partial derivatives, each a scalar letter."""

from collections.abc import Sequence

from derive.kernel.algebra import Algebra
from derive.kernel.polynomial import Polynomial
from derive.kernel.renaming import spare_units
from derive.kernel.sums import summed
from derive.terms import Shape
from derive.terms.term import Unknown


def applied(algebra: Algebra, function: Unknown, shape: Shape, args: Sequence[Polynomial]) -> Polynomial:
    """Dᵏf(x)[u, …] is Σ over the entries of the result and of each direction."""
    count = len(args) - len(function.by)
    taken = frozenset().union(*(arg.indices for arg in args))
    units: list[Polynomial] = []
    for each in (shape, *(u.shape for u in args[count:])):
        units += spare_units(algebra, each, taken.union(*(unit.indices for unit in units)))
    weights = (row.T * u * column for u, row, column in zip(args[count:], units[2::2], units[3::2], strict=True))
    value = algebra.product(algebra.partial(*function, [*args[:count], *units]), *weights, units[0] * units[1].T)
    for unit in (unit for unit in reversed(units) if not unit.is_scalar):
        value = summed(algebra, value, unit.letters[0])
    return value
