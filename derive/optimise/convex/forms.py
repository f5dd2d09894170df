"""The one affine form t that a summand is a function of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce

from derive import operators as ops
from derive.notation import unicode
from derive.operators.extremes import largest
from derive.optimise.algebra.degrees import degree_bound
from derive.optimise.algebra.expander import Expander, involves, involving, whole_exponent
from derive.optimise.convex.entries import EntryTaker, times
from derive.optimise.convex.numbers import T, as_scale, expanded
from derive.optimise.convex.refusals import OutOfReach
from derive.optimise.rewriting.index_sums import stacked_rows, without_sums
from derive.prover.products import Product, Scale, Sum
from derive.terms import SCALAR, Op, Term, build


@dataclass(frozen=True)
class AffineForm:
    """The number factor · linear + offset, for each value of the indices. Only `linear` holds unknowns."""

    algebra: Expander
    indices: tuple[Term, ...]
    factor: Scale
    linear: Sum
    offset: Sum

    @staticmethod
    def of(algebra: Expander, indices: Sequence[Term], affine: Term) -> AffineForm:
        unknowns = algebra.unknowns
        coefficients: dict[Scale, Sum] = {}  # of each linear atom, such as xᵢᵀw
        for scale, _ in algebra.expand(without_sums(algebra, affine, unknowns), involving(unknowns)).products:
            atom = Scale(powers=tuple(power for power in scale.powers if involves(power[0], unknowns)))
            coefficients[atom] = coefficients.get(atom, Sum(SCALAR)) + expanded((scale / atom).term())
        offset = coefficients.pop(Scale(), Sum(SCALAR))
        linear = Sum(SCALAR, tuple(Product(as_scale(each) * atom) for atom, each in coefficients.items() if each))
        if not linear:
            raise OutOfReach("holds an unknown only where it cancels")
        first, *others = (product.scale for product in linear.products)
        shared = (p for p in first.powers if not involves(p[0], unknowns) and all(p in s.powers for s in others))
        factor = Scale(first.number, tuple(shared))
        return AffineForm(algebra, tuple(indices), factor, linear.times(factor**-1), offset)

    def unscaled(self) -> AffineForm:
        """Without the factor, and with as much of the offset as the factor divides: (y − xᵀw)/σ gives xᵀw − y."""
        kept = (p for p in self.offset.products if {*self.factor.powers} <= {*p.scale.powers})
        return AffineForm(self.algebra, self.indices, Scale(), self.linear, Sum.of(SCALAR, kept).times(self.factor**-1))

    def multiplied_out(self) -> AffineForm:
        return AffineForm(self.algebra, self.indices, Scale(), self.linear.times(self.factor), self.offset)

    @cached_property
    def design(self) -> Sum:
        """`linear` for all values of the indices, as an array."""
        return _stacked(self.algebra, self.linear.term(), self.indices)

    def is_along(self, other: AffineForm) -> bool:
        return self.design.shape == other.design.shape and not self.design - other.design

    def placed(self, entry: Term) -> Term:
        """The array of the form's shape that has this entry."""
        array = build.mul(entry, *self.indices[:1], *map(build.transpose, self.indices[1:]))
        return reduce(build.summation, self.indices, array)

    def data(self, entry: Term) -> Term:
        """The same, with matrix products where those can give it without an inverse."""
        with suppress(OutOfReach):
            array = _stacked(self.algebra, entry, self.indices).term()
            if not any(node.op is ops.inverse and node.args[0].op is ops.diag for node in array.walk()):
                return array
        return self.placed(entry)

    def times(self, factor: Scale, array: Term) -> Sum:
        """A number that may vary with the indices times an array of the form's shape, entry by entry."""
        varying = Scale(powers=tuple(p for p in factor.powers if involves(p[0], self.indices)))
        if not varying.powers:
            return self.algebra.expand(array).times(factor)
        return Sum.letter(ops.hadamard(self.data(varying.term()), array)).times(factor / varying)

    def scaled(self, array: Term) -> Sum:
        return self.times(self.factor, array)

    def rows_scaled(self, matrix: Sum) -> Sum:
        """For a form with at most one index."""
        if not involves(self.factor.term(), self.indices):
            return matrix.times(self.factor)
        return self.algebra.multiply(Sum.letter(ops.diag(self.data(self.factor.term()))), matrix)

    @cached_property
    def array(self) -> Term:
        offsets = self.algebra.expand(self.data(self.offset.term()), lambda term: term.op is Op.ADD)
        is_number = not self.factor.powers
        return ((self.design.times(self.factor) if is_number else self.scaled(self.design.term())) + offsets).term()

    def formula(self, term: Term) -> Term:
        """The term as a function of T."""
        if not involves(term, self.algebra.unknowns):
            return term
        if degree_bound(term, tuple(self.algebra.unknowns)) > 1:
            node = term.with_args(*map(self.formula, term.args))
            is_even = node.op is ops.power and (whole_exponent(node) or 1) % 2 == 0
            is_mirrored = (is_even or node.op is ops.absolute) and node.args[0].op is Op.NEG
            return node.with_args(*node.args[0].args, *node.args[1:]) if is_mirrored else node
        other = AffineForm.of(self.algebra, self.indices, term)
        ratio = other.factor / self.factor
        if not self.is_along(other) or any(k < 0 and (atom, k) not in other.factor.powers for atom, k in ratio.powers):
            both = f"{unicode(self.array)} and {unicode(other.array)}"
            raise OutOfReach(f"cannot be shown to be convex: it is a function of two linear forms at once, {both}")
        rest = expanded((other.offset - self.offset.times(ratio)).term())
        return build.add(times(ratio.term(), T), *([rest.term()] if rest else []))


def affine_parts(term: Term, entries: EntryTaker) -> Iterator[Term]:
    """The largest parts that are affine in the unknowns. All that stands above them is a function of numbers."""
    if entries.degree(term) == 1:
        yield term
    elif involves(term, entries.unknowns):
        if term.op is Op.SUM or not all(part.is_scalar for part in term.args):
            raise OutOfReach(_not_a_sum(term))
        yield from (found for part in term.args for found in affine_parts(part, entries))


def _not_a_sum(term: Term) -> str:
    if term.op is ops.norm:
        return "is a norm that is not squared, and has no solver here; did you mean its square?"
    if term.op in (ops.max_norm, largest):
        return "is a largest entry; minimise a new unknown t, with the constraints that no entry exceeds t"
    return "cannot be shown to be convex: it is no sum of functions of one linear form each"


def _stacked(algebra: Expander, entry: Term, indices: Sequence[Term]) -> Sum:
    """The array with a row for each value of the first index, and a column for each value of the second."""
    array = algebra.expand(entry, lambda term: term.op is Op.ADD and involves(term, algebra.unknowns))
    for index in reversed(indices):
        if (rows := stacked_rows(algebra, array.term(), index)) is None:
            raise OutOfReach("cannot be written with matrix products; write it with matrices")
        array = rows
    return array
