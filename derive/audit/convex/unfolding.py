"""A term at given data, entry by entry, as a recorded function of the unknowns.

It is evaluated as it was written. Nothing here knows a loss by its form, or reads a derived gradient.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count, product
from typing import Any

import numpy as np
from flint import arb, arb_mat
from numpy.typing import NDArray

from derive import operators as ops
from derive.arithmetic.linear import basis_matrix
from derive.audit.case import Data, matrix_shape
from derive.exact.evaluating.inspection import factors, free, plain, symbols_in
from derive.operators.conditions import restriction
from derive.operators.extremes import largest
from derive.operators.pieces import pieces
from derive.terms import AnyOp, InputError, Op, Term, build
from derive.terms.entrywise import typical_entry
from derive.terms.existence import constant_value
from numeric.reference.convex import forms
from numeric.reference.convex.forms import Combination, Scalar
from numeric.reference.convex.precision import ONE, ZERO

Entries = NDArray[Any]  # a matrix of Scalars
Places = Mapping[Term, int]  # the value of each index


class Unfolding:
    def __init__(self, data: Data, unknowns: Sequence[Term]) -> None:
        self.sizes, self.point, self.unknowns = data.sizes, data.point(), unknowns
        places = count()
        self.known: dict[tuple[Any, ...], Entries] = {
            (unknown,): _shaped([Combination({next(places): ONE}) for _ in np.ndindex(shape)], shape)
            for unknown in unknowns
            for shape in [matrix_shape(unknown, self.sizes)]
        }
        self.width = next(places)

    def entries(self, term: Term) -> list[Scalar]:
        """All of them, for each value of its free indices."""
        return [entry for at in self._each(symbols_in([term], Op.UNIT), {}) for entry in self._value(term, at).flat]

    def under_logarithms(self) -> list[Combination]:
        """The affine arguments so far. Each bounds the domain, even if its logarithm is then multiplied by 0."""
        arguments = [self._value(term.args[0], dict(at)).item() for term, *at in list(self.known) if term.op is ops.log]
        return [argument for argument in arguments if isinstance(argument, Combination) and not argument.nodes]

    def _each(self, indices: Sequence[Term], at: Places) -> Iterator[Places]:
        for places in product(*(range(index.shape.rows.value(self.sizes)) for index in indices)):
            yield {**at, **dict(zip(indices, places, strict=True))}

    def _value(self, term: Term, at: Places) -> Entries:
        at = {index: place for index, place in at.items() if index in free(term)}
        key = (term, *at.items())
        if key not in self.known:
            is_data = free(term).isdisjoint(self.unknowns) and not (at and term.op in _QUICK)
            self.known[key] = self._of_data(term, at) if is_data else self._computed(term, at)
        return self.known[key]

    def _of_data(self, term: Term, at: Places) -> Entries:
        units = {index: basis_matrix(*matrix_shape(index, self.sizes), place) for index, place in at.items()}
        return _entries_of(self.point.inside(units).value(plain(term)))

    def _computed(self, term: Term, at: Places) -> Entries:
        match term:
            case Term(Op.SUM | Op.PRODUCT, [body, index]):
                if placed := typical_entry(term):
                    entries = [self._value(placed[0], inner).item() for inner in self._each(placed[1], at)]
                    return _shaped(entries, matrix_shape(term, self.sizes))
                combine = np.add if term.op is Op.SUM else np.multiply
                return reduce(combine, (self._value(body, inner) for inner in self._each([index], at)))
            case Term(Op.ENTRY | Op.ROW, [array, index]) if index in at:
                return self._value(array, at)[at[index], :, None]
            case Term(Op.MUL):
                groups = ([self._value(factor, at) for factor in group] for group in factors(term) if group)
                return reduce(np.multiply, (reduce(np.matmul, group) for group in groups))
            case Term(Op.BLOCK):
                return np.block([[self._value(block, at) for block in row] for row in build.block_rows(term)])
            case Term(ops.power, [Term(ops.norm, [inside]), exponent]) if constant_value(exponent) == 2:
                return _shaped([sum(forms.power(entry, arb(2)) for entry in self._value(inside, at).flat)])
            case Term(op, [body, factor]) if op is restriction:
                is_on = self._value(factor, at).item() != 0
                return self._value(body, at) if is_on else np.full(matrix_shape(term, self.sizes), ZERO)
        return self._operated(term, at)

    def _operated(self, term: Term, at: Places) -> Entries:
        op = term.op
        if op in _OF_MATRICES:
            return _OF_MATRICES[op](*(self._value(argument, at) for argument in term.args))
        if op in _OF_NUMBERS and all(argument.is_scalar for argument in term.args):
            return _shaped([_OF_NUMBERS[op](*(self._value(argument, at).item() for argument in term.args))])
        if isinstance(op, ops.Operator):
            if (meaning := op.means(*term.args)) is not None:
                return self._value(plain(meaning), at)
            if len(op.linear_in) == len(term.args):
                return _multilinear(op, [self._value(argument, at) for argument in term.args])
        raise InputError(f"there is no reference solve for an objective with the {op.name.lower()} of an unknown")


def _shaped(entries: Sequence[Scalar], shape: tuple[int, int] = (1, 1)) -> Entries:
    return np.fromiter(entries, dtype=object).reshape(shape)


def _entries_of(matrix: Any) -> Entries:
    return _shaped(arb_mat(matrix).entries(), (matrix.nrows(), matrix.ncols()))


def _multilinear(op: ops.Operator, arguments: Sequence[Entries]) -> Entries:
    """From its value at matrices with a single 1."""

    def part(places: Sequence[int]) -> Entries:
        pairs = list(zip(arguments, places, strict=True))
        pattern = _entries_of(op.exact(*(basis_matrix(len(a), a.shape[1], place) for a, place in pairs)))
        return reduce(np.multiply, (_shaped([a.flat[place]]) for a, place in pairs)) * pattern

    return reduce(np.add, map(part, product(*(range(argument.size) for argument in arguments))))


def _reciprocal(number: Scalar) -> Scalar:
    return forms.power(number, -ONE)


def _row(matrix: Entries, unit: Entries) -> Entries:
    return matrix.T @ unit


# Of data and an index, the exact evaluator would take a whole product for each of these.
_QUICK = (Op.ENTRY, Op.ROW, Op.TRANSPOSE, Op.NEG, Op.ADD, Op.MUL)
_OF_NUMBERS: dict[AnyOp, Callable[..., Scalar]] = {
    ops.exp: forms.exp,
    ops.log: forms.log,
    ops.power: forms.power,
    ops.inverse: _reciprocal,
    ops.absolute: forms.absolute,
    ops.larger: forms.larger,
    ops.sign: forms.sign,
    pieces: forms.choice,
}
_OF_MATRICES: dict[AnyOp, Callable[..., Entries]] = {
    Op.ADD: lambda *parts: reduce(np.add, parts),
    Op.NEG: np.negative,
    Op.DIV: lambda above, below: above * _shaped([_reciprocal(below.item())]),
    Op.TRANSPOSE: np.transpose,
    Op.ENTRY: _row,
    Op.ROW: _row,
    ops.hadamard: np.multiply,
    ops.trace: lambda matrix: _shaped([matrix.trace()]),
    ops.one_norm: lambda vector: _shaped([sum(map(forms.absolute, vector.flat))]),
    ops.max_norm: lambda vector: _shaped([reduce(forms.larger, map(forms.absolute, vector.flat))]),
    largest: lambda vector: _shaped([reduce(forms.larger, vector.flat)]),
}
