"""A straight line through points, with its intercept."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from derive.codegen.lowering import Stacked, lower
from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import case_of, has_fixed_size, is_vector, solution
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.report.text import paragraph
from derive.script import Derivation
from derive.terms import Op, Term

_SAMPLES = 12


class AffineFit(NamedTuple):
    """The parts of ‖y − Xw − b𝟏‖², beside which only w may have a penalty."""

    design: Term
    samples: Term
    slope: Term
    level: Term


def affine_fit(problem: Optimisation) -> AffineFit | None:
    if len(problem.unknowns) != 2 or problem.constraints or not problem.solution:
        return None
    steps, data = problem.parts[0], [symbol for _, symbol in problem.parameters]
    if not isinstance(steps, QuadraticSteps):
        return None
    squares = lower(steps, problem.convexity)
    if not isinstance(squares, Stacked) or len(squares.blocks) != 1 or len(steps.unknowns) != 2 or any(squares.tilt):
        return None
    (block,) = squares.blocks
    columns = zip(steps.unknowns, block.design, squares.damping, strict=True)
    (slope, X, _), (level, ones, price) = sorted(columns, key=lambda column: column[0].is_scalar)
    if not (X and block.target and ones and ones.op is Op.ONES and is_vector(slope) and level.is_scalar) or price:
        return None
    is_plain = {symbol for symbol in data if not symbol.is_scalar} == {X, block.target} and not has_fixed_size(data)
    return AffineFit(X, block.target, slope, level) if is_plain else None


def fitted_line(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a fit with an intercept, on one feature."""
    for problem in derivation.problems:
        if (fit := affine_fit(problem)) is None:
            continue
        rng = np.random.default_rng(4)
        x = np.round(np.linspace(1, 5, _SAMPLES) + 0.15 * rng.normal(size=_SAMPLES), 2)
        y = np.round(2 + 0.6 * x + 0.35 * rng.normal(size=_SAMPLES), 2)
        scalars = {symbol: 1.0 for _, symbol in problem.parameters if symbol.is_scalar}
        case = case_of(scalars | {fit.design: x[:, None], fit.samples: y})
        found = dict(zip(problem.unknowns, solution(problem, programs, case), strict=True))
        slope, level, ends = found[fit.slope].item(), found[fit.level].item(), np.array([0, 5.5])
        says = f"{unicode(fit.level)} = {level:.2f}"
        yield Plot(
            "line",
            paragraph(
                "A fit to one feature, on made-up data. The line has the slope ",
                fit.slope,
                f" and the intercept {says}, which is its height where the feature is 0. "
                "It passes through the mean of the points.",
            ).text,
            f"A line through scattered points meets the vertical axis at {says}.",
            (
                Series("", list(x), list(y), "dots"),
                Series("fit", list(ends), list(level + slope * ends)),
                Series("", [0, 0], [0, level], "guide"),
                Series(f"intercept {says}", [0], [level], "mark"),
                Series("mean", [x.mean()], [y.mean()], "cross"),
            ),
            "the feature",
            unicode(fit.samples),
            y_limits=(0, 6),
        )
