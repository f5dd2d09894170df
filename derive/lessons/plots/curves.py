"""The graph of an exported scalar formula, and the progress of gradient descent."""

from collections.abc import Iterator

import numpy as np

from derive.derivation.exports import Export
from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import Specimen, case_of, features, solution, value
from derive.lessons.programs import Programs, run
from derive.notation import unicode
from derive.report.text import Reference, formula, listed, paragraph
from derive.script import Derivation
from derive.terms import Op, build
from derive.terms.statement import nonnegative, positive
from numeric.catalogue import promise_of
from numeric.promises import Technique

_SETTINGS, _POINTS = (0.1, 0.5, 1.5), 121
_STEP_SIZES, _STEPS = (0.2, 0.8, 1.03), 40  # in units of 1/L


def graph(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a formula in scalars that is not linear in its first parameter: a curve for each value of the last."""
    for export in derivation.exports:
        symbols = [symbol for _, symbol in export.parameters]
        if len(symbols) < 2 or not all(symbol.is_scalar and symbol.op is Op.SYMBOL for symbol in symbols):
            continue
        first, last, assumed = symbols[0], symbols[-1], [*derivation.facts, *export.step.given]
        is_signed = positive(first) not in assumed and nonnegative(first) not in assumed
        grid = np.linspace(-3 if is_signed else 0.01, 3, _POINTS)
        cases = [case_of(dict.fromkeys(symbols, 1.0) | {last: setting}) for setting in _SETTINGS]
        curves = [[float(value(export.formula, case.with_arrays({first: x}))) for x in grid] for case in cases]
        if np.abs(np.diff(curves, 2)).max() > 1e-9:
            fixed = listed((f"{unicode(symbol)} = 1",) for symbol in symbols[1:-1])
            others = (", with ", *fixed, ".") if fixed else (".",)
            yield Plot(
                "graph",
                paragraph(f"{export.about.rstrip('.')}, from ", Reference(export.step.number), *others).text,
                f"{unicode(export.formula)} against {unicode(first)}, for three values of {unicode(last)}.",
                tuple(Series(f"{unicode(last)} = {s}", list(grid), c) for s, c in zip(_SETTINGS, curves, strict=True)),
                unicode(first),
                export.name.replace("_", " "),
            )


def descent(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a solver by gradient descent on ‖y − Xw‖²: plain steps with the generated gradient."""
    for routine in derivation.routines:
        if routine.name != "solve" or promise_of(routine.routine).technique is not Technique.GRADIENT_STEPS:
            continue
        (gradient, *penalties), problem = routine.keywords.values(), derivation.problem
        if penalties or not isinstance(gradient, Export) or not problem:
            continue
        case, unknown = Specimen.of(problem).case(features(14), noise=0.3), problem.unknowns[0]
        (best,), largest = solution(problem, programs, case), np.linalg.norm(case.arrays[routine.arguments[0]], 2) ** 2
        curves = []
        for size in _STEP_SIZES:
            points = [np.zeros_like(best)]
            for _ in range(_STEPS):
                slope = run(
                    programs.production, gradient.name, gradient.parameters, {**case.arrays, unknown: points[-1]}
                )
                points.append(points[-1] - size / largest * slope)
            curves.append(Series(f"{size}/L", range(_STEPS + 1), list(np.linalg.norm(np.array(points) - best, axis=1))))
        yield Plot(
            "descent",
            (
                "The distance to the solution, for three step sizes. L is the largest eigenvalue of ",
                formula(build.mul(build.transpose(routine.arguments[0]), routine.arguments[0])),
                ". A small step is slow, a larger one is quicker, and one just past 1/L diverges.",
            ),
            "Three curves of the error against the number of steps. Two fall, and that of the largest step rises.",
            tuple(curves),
            "steps taken",
            "distance to the solution",
            y_scale="log",
        )
