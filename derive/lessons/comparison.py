"""The generated code, run on the worked example and held to its exact answer."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from derive.audit.case import Case
from derive.audit.quadratic import NotQuadratic
from derive.audit.references import optimum_contract
from derive.derivation.exports import Parameter
from derive.exact import Value, Values, evaluate
from derive.lessons.friendly import entries, floating, sizes_in
from derive.lessons.model import Block, Call
from derive.lessons.programs import run
from derive.lessons.sheet import plainest
from derive.optimise.optimisation import Optimisation
from derive.report.text import paragraph
from derive.terms import ONE, InputError, Op, Term

_RATIONAL, _IRRATIONAL = 1e-9, 1e-5  # The evaluator gives an irrational number to six digits.
_LINE = 64


def case_at(values: Values, symbols: Sequence[Term]) -> Case:
    return Case("", sizes_in(values), {symbol: np.array(floating(values[symbol.data]), float) for symbol in symbols})


def reference_solution(problem: Optimisation, values: Values) -> list[Value]:
    """By the independent solve that the property tests use. A long fraction stands for an irrational number."""
    symbols = [symbol for _, symbol in problem.parameters if symbol.op is Op.SYMBOL]
    case = case_at(values, symbols)
    with suppress(NotQuadratic):
        truth = optimum_contract(problem.derivation, problem, "", problem.parameters).truth_at(case.data)
        if truth and truth.is_unique:
            exact = (plainest(Fraction(int(entry.p), int(entry.q))) for entry in truth.entries)
            return [np.reshape([next(exact) for _ in part.flat], part.shape).tolist() for part in truth.parts()]
    raise InputError("there is no one solution")


def compared(
    before: Sequence[Block],
    module: ModuleType,
    name: str,
    parameters: Sequence[Parameter],
    values: Values,
    exact: Sequence[Value],
) -> tuple[list[Block], bool]:
    """The blocks with the comparison after them, and whether the code agrees."""
    arguments = {symbol: _argument(symbol, values) for _, symbol in parameters}
    arrays = {symbol: np.array(value) if isinstance(value, list) else value for symbol, value in arguments.items()}
    try:
        returned = run(module, name, parameters, arrays)
    except ValueError as refusal:
        return [*before, paragraph(f"The generated code fails to give this answer. It says: {refusal}")], False
    parts = returned if len(exact) > 1 else [returned]
    wanted = floating(entries(exact))
    error = np.abs(np.concatenate([np.ravel(part) for part in parts]) - wanted).max() / (np.abs(wanted).max() or 1)
    tolerance = _IRRATIONAL if any(isinstance(entry, str) for entry in entries(exact)) else _RATIONAL
    flat = "np.concatenate([np.ravel(part) for part in result])" if len(exact) > 1 else "np.ravel(result)"
    call = Call(
        _call_source(getattr(module, name), list(arguments.values())),
        "\n".join(np.array2string(np.asarray(part) + 0.0, separator=", ") for part in parts),
        f"np.testing.assert_allclose({flat}, {wanted}, rtol={tolerance}, atol={tolerance})",
    )
    if error <= tolerance:
        verdict = (
            f"That agrees with the exact answer to {int(-np.log10(error))} digits."
            if error
            else "That is the same answer."
        )
    else:
        verdict = f"That is not the exact answer: it is off by {error:.0e} of its size."
    return [*before, paragraph("Now give the same numbers to the generated code."), call, paragraph(verdict)], bool(
        error <= tolerance
    )


def _call_source(function: Any, arguments: Sequence[Any]) -> str:
    """A routine's callback takes only arrays, where a solver takes lists too."""
    parts = []
    for parameter, value in zip(inspect.signature(function).parameters.values(), arguments, strict=True):
        is_strict = isinstance(value, list) and parameter.annotation != ArrayLike
        parts.append(f"{parameter.name}={f'np.array({value})' if is_strict else value}")
    line = f"{function.__name__}({', '.join(parts)})"
    return line if len(line) <= _LINE else "\n".join([f"{function.__name__}(", *(f"    {p}," for p in parts), ")"])


def _argument(symbol: Term, values: Values) -> Any:
    value = floating(evaluate(symbol, values))
    return value[0] if symbol.shape.rows == ONE and not symbol.is_scalar else value
