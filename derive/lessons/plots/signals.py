"""A noisy signal, smoothed by a penalty on its differences."""

from collections.abc import Iterator

import numpy as np

from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import case_of, has_fixed_size, solution, squares_of
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.proof.derivation import Derivation
from derive.proof.display.text import paragraph
from derive.terms import Op
from numeric.operators import difference_operator

_LENGTH, _STRENGTHS = 60, {"light": 2.0, "strong": 60.0}


def smoothing(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For ‖Ax − y‖² + λ‖Γx‖², where A and λ may be absent and Γ need not be square."""
    for problem in derivation.problems:
        squares = squares_of(problem)
        if not squares or len(squares.blocks) != 2 or any(squares.damping):
            continue
        fit, penalty = sorted(squares.blocks, key=lambda block: block.target is None)
        A, y, operator = fit.design[0], fit.target, penalty.design[0]
        data = [symbol for _, symbol in problem.parameters]
        if not (A and y in data and operator in data and not penalty.target and y and operator) or has_fixed_size(data):
            continue
        if operator.shape.is_square or not all(s in (A, y, operator) or s.is_scalar for s in data):
            continue
        times = np.arange(_LENGTH)
        noisy = np.sin(times / 6) + times / 40 + 0.3 * np.random.default_rng(2).normal(size=_LENGTH)
        plain = {s: 1.0 for s in data if s.is_scalar} | {y: noisy} | ({A: np.eye(_LENGTH)} if A.op is Op.SYMBOL else {})
        curves = []
        for label, strength in _STRENGTHS.items():
            case = case_of(plain | {operator: strength * difference_operator(_LENGTH, 2).toarray()})
            curves.append(Series(f"{label} penalty", list(times), list(solution(problem, programs, case)[0])))
        direct = (A, " is the identity and ") if A.op is Op.SYMBOL else ()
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
