"""How the solution moves with a penalty."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from derive.audit.case import Array, Case
from derive.derivation.exports import Routine
from derive.lessons.model import Plot, Series
from derive.lessons.plots.intercept import affine_fit
from derive.lessons.plots.specimen import Specimen, features, is_vector, solution
from derive.lessons.programs import Programs, run
from derive.notation import unicode
from derive.optimise.optimisation import Optimisation
from derive.report.text import formula, paragraph
from derive.script import Derivation
from derive.terms import Relation, Term, build
from derive.terms.statement import positive
from numeric.catalogue import promise_of
from numeric.promises import Returns

_SAMPLES, _NOISE, _POINTS, _LEVEL = 14, 0.45, 41, 2.5


def penalty_path(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a vector unknown, and the last scalar that is bounded below and that moves most of its entries."""
    for problem in (each for each in derivation.problems if each.function or each is derivation.problem):
        specimen, fit = Specimen.of(problem), affine_fit(problem)
        unknown = fit.slope if fit else problem.unknowns[0]
        bounds = [fact.oriented() for fact in [*derivation.facts, *problem.conditions]]
        bounded = {fact.left for fact in bounds if fact.relation in (Relation.GREATER, Relation.AT_LEAST)}
        for penalty in [s for s in reversed(specimen.scalars) if s in bounded and is_vector(unknown)]:
            case = specimen.case(features(_SAMPLES), _NOISE)
            if fit:
                case = case.with_arrays({fit.samples: case.arrays[fit.samples] + _LEVEL})
            grid = np.geomspace(1e-3, 1e3, _POINTS)
            rows = (found := _along(problem, programs, case, penalty, grid))[unknown]
            if not rows[-1].any():
                grid = np.linspace(0, grid[np.flatnonzero(~rows.any(axis=1))[0]], 2 * _POINTS)
                grid = grid[1:] if positive(penalty) in bounds else grid
                rows = (found := _along(problem, programs, case, penalty, grid))[unknown]
            if np.median(np.ptp(rows, axis=0)) > 1e-6:
                plot = _path(unknown, penalty, grid, rows)
                yield _with_intercept(plot, fit.level, grid, found[fit.level]) if fit else plot


def _along(problem: Optimisation, programs: Programs, case: Case, penalty: Term, grid: Array) -> dict[Term, Array]:
    """For each unknown, its value at each penalty."""
    solutions = [solution(problem, programs, case.with_arrays({penalty: t})) for t in grid]
    return dict(zip(problem.unknowns, map(np.array, zip(*solutions, strict=True)), strict=True))


def _with_intercept(plot: Plot, level: Term, grid: Array, values: Array) -> Plot:
    return replace(
        plot,
        caption=(*plot.caption, " The intercept ", formula(level), " has no penalty, and does not shrink with them."),
        series=(*plot.series, Series(unicode(level), list(grid), list(values), "bold")),
        y_label=f"{plot.y_label}, and {unicode(level)}",
    )


def _path(unknown: Term, penalty: Term, grid: Array, rows: Array) -> Plot:
    name, (first, last) = unicode(unknown), np.linalg.norm(rows[[0, -1]], axis=1)
    if not last:
        moral = "One after another they reach zero exactly, and there they stay."
    elif last < first / 20 and rows[-1].all():
        moral = "They shrink smoothly towards zero, and none stays exactly there."
    elif first < last / 20:
        moral = "They start near zero, and grow until they level off."
    else:
        moral = "All other data are held fixed."
    labels = [unicode(build.symbol(f"{unknown.data}_{j + 1}")) for j in range(rows.shape[1])]
    return Plot(
        "penalty",
        paragraph("The entries of ", unknown, " as ", penalty, f" grows, on made-up data. {moral}").text,
        f"{rows.shape[1]} curves, one for each entry of {name}, against {unicode(penalty)}. "
        f"The length of {name} goes from {first:.2g} to {last:.2g}.",
        tuple(Series(label, list(grid), list(column)) for label, column in zip(labels, rows.T, strict=True)),
        unicode(penalty),
        f"entries of {name}",
        "log" if 0 < grid.min() < grid.max() / 1e4 else "linear",
    )


def knots(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a routine that returns the knots of a piecewise linear path."""
    for routine, unknown, penalty, data in _path_routines(derivation, Returns.KNOTS):
        places, rows = run(programs.production, routine.name, routine.parameters, data)
        plot = _path(unknown, penalty, places[::-1], rows[::-1])
        yield replace(
            plot,
            caption=(*plot.caption, " The dots are the knots, and the path is straight between them."),
            series=tuple(replace(series, style="joined dots") for series in plot.series),
        )


def left_out(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a routine that returns leave-one-out errors."""
    for routine, _, penalty, data in _path_routines(derivation, Returns.LEAVE_ONE_OUT):
        grid = np.geomspace(1e-3, 10, _POINTS)
        _, errors = run(programs.production, routine.name, routine.parameters, data | {routine.arguments[2]: grid})
        best, name = int(errors.argmin()), unicode(penalty)
        yield Plot(
            "left-out",
            paragraph(
                "The leave-one-out error on the same data. It is least near ", penalty, f" = {grid[best]:.2g}."
            ).text,
            f"The error against {name}: it is {errors[0]:.2g} at first, least at {errors[best]:.2g}, "
            f"and {errors[-1]:.2g} at the end.",
            (Series("", list(grid), list(errors)), Series(f"best {name}", [grid[best]], [errors[best]], "mark")),
            name,
            "mean squared error",
            "log",
        )


def _path_routines(derivation: Derivation, returns: Returns) -> Iterator[tuple[Routine, Term, Term, dict[Term, Array]]]:
    """Each with the unknown, the penalty and made-up data."""
    for routine in derivation.routines:
        if promise_of(routine.routine).returns is returns and derivation.problem:
            specimen = Specimen.of(derivation.problem)
            data = dict(specimen.case(features(_SAMPLES), _NOISE).arrays)
            yield from ((routine, derivation.problem.unknowns[0], penalty, data) for penalty in specimen.scalars)
