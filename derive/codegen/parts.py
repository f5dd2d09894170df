"""The blocks c‖Fz − b‖²_M of a least-squares problem, as terms."""

from collections.abc import Sequence
from typing import NamedTuple

from derive.codegen.expressions import is_matrix
from derive.optimise.algebra.factoring import factored
from derive.optimise.quadratic.layout import Affine, Layout
from derive.optimise.quadratic.squares import Square, signed
from derive.prover.products import Scale
from derive.terms import Op, Term, build

_ONE = build.number(1)


class Part(NamedTuple):
    design: tuple[Term | None, ...]  # F, for each unknown; None where it is absent
    target: Term | None = None
    scale: Term = _ONE
    middle: Term | None = None

    @property
    def is_plain(self) -> bool:
        return self.scale == _ONE and self.middle is None

    @property
    def bare_design(self) -> Term | None:
        """The symbol, if F is just one matrix of the data or its transpose, with at most ones beside it."""
        first, *others = self.design
        if first is None or any(not other or other.op is not Op.ONES for other in others) or not is_matrix(first.shape):
            return None
        first = first.args[0] if first.op is Op.TRANSPOSE else first
        return first if first.op is Op.SYMBOL else None


def part_of(layout: Layout, row: Affine, square: Square | None = None) -> Part:
    """A square, or without one a constraint. In ‖αΓx‖² the scalar moves into the block's scale."""
    scale, row = (square.scale, row) if square else (Scale(), signed(row))
    if square and len(row.products) == 1:
        inner = row.products[0].scale
        scale, row = scale * inner**2, row.times(inner**-1)
    return Part(
        design_of(layout, row),
        row.target.term() if row.target else None,
        scale.term(),
        square.middle if square else None,
    )


def design_of(layout: Layout, row: Affine) -> tuple[Term | None, ...]:
    design = (row.coefficients.get(unknown) for unknown in layout.oriented)
    return tuple(factored(layout.algebra, value).term() if value else None for value in design)


def residual(part: Part, values: Sequence[Term]) -> Term:
    terms = [build.mul(factor, value) for factor, value in zip(part.design, values, strict=True) if factor]
    return build.add(*terms, *([build.neg(part.target)] if part.target else []))


def pulled_back(part: Part, position: int, values: Sequence[Term]) -> Term:
    """cFᵀM(Fz − b): the block's share in the normal equations of one unknown."""
    factor, middle = part.design[position], [part.middle] if part.middle else []
    assert factor is not None
    return build.mul(part.scale, build.transpose(factor), build.mul(*middle, residual(part, values)))
