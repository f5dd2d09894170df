"""The likelihood in its variance, and the bias and variance of a penalised estimate."""

from collections.abc import Iterator

import numpy as np

from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import WEIGHTS, Specimen, case_of, features, is_vector, solution, value
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.proof.derivation import Derivation
from derive.proof.display.passages import symbols_of
from derive.proof.display.text import Reference, paragraph
from derive.proof.step import Step
from derive.proof.variance_steps import VarianceSteps
from derive.terms import Op, Relation, Term
from derive.terms.binding import unfold

_SAMPLES, _POINTS = 20, 60


def likelihood(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a problem with an unknown variance."""
    for problem in (problem for problem in derivation.problems if problem.solution):
        for variance in (part.symbol for part in problem.parts if isinstance(part, VarianceSteps)):
            case = Specimen(problem).case(features(_SAMPLES), noise=1.0)
            case = case.with_arrays(dict(zip(problem.unknowns, solution(problem, programs, case), strict=True)))
            best, name = float(case.arrays[variance]), unicode(variance)
            grid = best * np.geomspace(0.4, 4, _POINTS)
            heights = [float(value(problem.working, case.with_arrays({variance: t}))) for t in grid]
            peak = Series(f"{name} = {best:.2g}", [best], [float(value(problem.working, case))], "mark")
            held = ", with the other unknowns at their best" if len(problem.unknowns) > 1 else ""
            yield Plot(
                "likelihood",
                paragraph(
                    problem.working,
                    " as a function of ",
                    variance,
                    f" on made-up data{held}. ",
                    f"The derived solution, marked by the dot, is the one {problem.goal}.",
                ).text,
                f"A curve with a single {problem.goal}, at {peak.label}.",
                (Series("", list(grid), heights), peak),
                name,
                unicode(problem.working),
            )


def bias_and_variance(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For steps that give the mean and the covariance of one estimate with a penalty."""
    for mean_step, estimate, mean in _moments(derivation, Op.EXPECTATION):
        for spread_step, other, spread in _moments(derivation, Op.COVARIANCE):
            symbols = symbols_of([mean, spread])
            penalties = [s for s in symbols_of([mean]) if s.is_scalar]
            truths, designs = [s for s in symbols if is_vector(s)], [s for s in symbols if s.shape.cols.names]
            if (
                len(penalties) != 1
                or len(truths) != 1
                or len(designs) != 1
                or spread.shape.rows != truths[0].shape.rows
            ):
                continue
            if estimate not in (other, *other.walk()) and other not in estimate.walk():
                continue
            (penalty,), (truth,), (design,) = penalties, truths, designs
            data = {s: 1.0 for s in symbols if s.is_scalar} | {design: features(_SAMPLES), truth: WEIGHTS}
            grid = np.geomspace(1e-3, 10, _POINTS)
            cases = [case_of(data | {penalty: t}) for t in grid]
            offset = WEIGHTS * (truth not in estimate.args and estimate.op is not Op.ADD)
            bias = np.array([np.sum((value(mean, case) - offset) ** 2) for case in cases])
            variance = np.array([np.trace(value(spread, case)) for case in cases])
            best = int((bias + variance).argmin())
            curves = {"squared bias": bias, "variance": variance, "their sum": bias + variance}
            yield Plot(
                "bias-variance",
                paragraph(
                    "The squared bias from ",
                    Reference(mean_step.number),
                    " and the total variance from ",
                    Reference(spread_step.number),
                    ", on made-up data. A larger ",
                    penalty,
                    " trades variance for bias. ",
                    "Their sum, the expected squared error, is least at ",
                    penalty,
                    f" ≈ {grid[best]:.2g}.",
                ).text,
                f"Against {unicode(penalty)}, bias rises and variance falls. Their sum dips at {grid[best]:.2g}.",
                (
                    *(Series(label, list(grid), list(curve)) for label, curve in curves.items()),
                    Series("", [grid[best]], [bias[best] + variance[best]], "mark"),
                ),
                unicode(penalty),
                "expected squared error",
                "log",
            )


def _moments(derivation: Derivation, op: Op) -> Iterator[tuple[Step, Term, Term]]:
    """Each step that gives such a moment of a vector, with the vector and the moment's value."""
    for step in derivation.steps:
        for claim in step.claims:
            left = unfold(claim.left)
            if left.op is op and claim.relation is Relation.EQUAL and is_vector(left.args[0]):
                yield step, left.args[0], claim.right
