"""A noisy signal, smoothed by a penalty on its differences."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import case_of, has_fixed_size, solution, squares_of
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.optimise.optimisation import Optimisation
from derive.report.text import paragraph
from derive.script import Derivation
from derive.terms import Op, Term
from numeric.operators import difference_operator

_LENGTH, _STRENGTHS = 60, {"light": 2.0, "strong": 60.0}


class Smoother(NamedTuple):
    """The parts of ‖Ax − y‖² + λ‖Γx‖², where λ may be absent and Γ need not be square."""

    design: Term | None  # None where the signal is observed directly
    samples: Term
    operator: Term


def smoother_of(problem: Optimisation) -> Smoother | None:
    squares = squares_of(problem)
    if not squares or len(squares.blocks) != 2 or any(squares.damping):
        return None
    fit, penalty = sorted(squares.blocks, key=lambda block: block.target is None)
    A, y, operator = fit.design[0], fit.target, penalty.design[0]
    data = [symbol for _, symbol in problem.parameters]
    if not (A and y and operator and y in data and operator in data) or penalty.target or has_fixed_size(data):
        return None
    if operator.shape.is_square or not all(s in (A, y, operator) or s.is_scalar for s in data):
        return None
    return Smoother(A if A.op is Op.SYMBOL else None, y, operator)


def smoothing(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    for problem in derivation.problems:
        if (smoother := smoother_of(problem)) is None:
            continue
        (A, y, operator), data = smoother, [symbol for _, symbol in problem.parameters]
        times = np.arange(_LENGTH)
        noisy = np.sin(times / 6) + times / 40 + 0.3 * np.random.default_rng(2).normal(size=_LENGTH)
        plain = {s: 1.0 for s in data if s.is_scalar} | {y: noisy} | ({A: np.eye(_LENGTH)} if A else {})
        curves = []
        for label, strength in _STRENGTHS.items():
            case = case_of(plain | {operator: strength * difference_operator(_LENGTH, 2).toarray()})
            curves.append(Series(f"{label} penalty", list(times), list(solution(problem, programs, case)[0])))
        direct = (A, " is the identity and ") if A else ()
        yield Plot(
            "penalty",
            paragraph(
                "A noisy signal ",
                y,
                " and the solution ",
                problem.unknowns[0],
                ", when ",
                *direct,
                operator,
                " takes second differences. A light penalty removes the noise; a strong one flattens the signal too.",
            ).text,
            "Scattered points around a wave. One smooth curve follows the wave, and another flattens it.",
            (Series(unicode(y), list(times), list(noisy), "dots"), *curves),
            "sample",
            "value",
        )
