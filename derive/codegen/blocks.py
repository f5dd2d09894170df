"""Blocks as the records that the least-squares routines take."""

from derive import operators as ops
from derive.codegen.code import call
from derive.codegen.expressions import is_matrix
from derive.codegen.lines import quoted
from derive.codegen.parts import Part
from derive.codegen.precision import PrecisePrinter
from derive.optimise.quadratic.squares import is_diagonal
from derive.terms import ONE, Op, Term, build


def designs_code(printer: PrecisePrinter, part: Part, joint: bool = False) -> str:
    """With `joint`, a tuple even for one unknown."""
    alone = len(part.design) == 1 and not joint
    designs = [_design_code(printer, factor, alone) for factor in part.design]
    return designs[0] if alone else f"({', '.join(designs)}{',' * (len(designs) == 1)})"


def part_code(printer: PrecisePrinter, part: Part, joint: bool = False) -> str:
    arguments = [designs_code(printer, part, joint)]
    if part.target:
        arguments.append(target_code(printer, part.target))
    if part.scale != build.number(1):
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
