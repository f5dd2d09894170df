"""The blocks c‖Fz − b‖²_M that the least-squares routines take, as terms and as code."""

from collections.abc import Sequence
from typing import NamedTuple

from derive import operators as ops
from derive.codegen.code import call
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import quoted
from derive.codegen.precision import PrecisePrinter
from derive.optimise.algebra.factoring import factored
from derive.optimise.quadratic.layout import Affine, Layout
from derive.optimise.quadratic.squares import Square, is_diagonal, signed
from derive.prover.products import Scale
from derive.terms import ONE, Op, Term, build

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


def designs_code(printer: PrecisePrinter, part: Part, joint: bool = False) -> str:
    """With `joint`, a tuple even for one unknown."""
    alone = len(part.design) == 1 and not joint
    designs = [_design_code(printer, factor, alone) for factor in part.design]
    return designs[0] if alone else f"({', '.join(designs)}{',' * (len(designs) == 1)})"


def part_code(printer: PrecisePrinter, part: Part, joint: bool = False) -> str:
    arguments = [designs_code(printer, part, joint)]
    if part.target:
        arguments.append(target_code(printer, part.target))
    if part.scale != _ONE:
        arguments.append(f"scale={printer.exact(part.scale).text}")
    if part.middle:
        arguments.append(middle_code(printer, part.middle))
    if part.bare_design:
        arguments.append(f"name={quoted(printer.names.of(part.bare_design))}")
    return call("Block", *arguments).text


def target_code(printer: PrecisePrinter, target: Term) -> str:
    """An array with a row for each equation; 1-D if there is one right-hand side."""
    with printer.exactly(target):
        if target.is_scalar:
            return printer.square(target).text
        is_dense = target.op is Op.IDENTITY or not is_matrix(target.shape)
        return printer.dense(target).text if is_dense and target.shape.cols != ONE else printer.text(target)


def middle_code(printer: PrecisePrinter, middle: Term) -> str:
    """A weight or, for an inverse, a covariance. Diagonal factors are multiplied entry by entry."""
    factors = middle.args if middle.op is Op.MUL and all(map(is_diagonal, middle.args)) else (middle,)
    with printer.exactly(middle.args[0] if middle.op is ops.inverse else middle):
        codes = [(f.op is ops.inverse, printer.square(f.args[0] if f.op is ops.inverse else f)) for f in factors]
    (is_covariance, value), *others = sorted(codes, key=lambda code: code[0])
    for inverted, factor in others:
        value = value.times("*" if inverted == is_covariance else "/", factor)
    return f"{'covariance' if is_covariance else 'weight'}={value.text}"


def _design_code(printer: PrecisePrinter, factor: Term | None, alone: bool) -> str:
    if factor is None or (alone and factor.op is Op.IDENTITY):
        return "None"
    with printer.exactly(factor):
        if not alone and (scale := printer.algebra.expand(factor).multiple_of_identity):
            is_whole = not scale.powers and scale.number.denominator == 1
            return f"{scale.number}.0" if is_whole else printer.text(scale.term())
        return printer.text(factor) if not alone and factor.shape.cols == ONE else printer.two_dimensional(factor).text
