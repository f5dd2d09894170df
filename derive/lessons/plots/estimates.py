"""The likelihood in its variance, and the bias and variance of a penalised estimate."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from derive import operators as ops
from derive.audit.case import Case
from derive.derivation.step import Step
from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import WEIGHTS, Specimen, case_of, features, is_vector, solution, value
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.optimise.variance import VarianceSteps
from derive.report.symbols import symbols_of
from derive.report.text import Reference, paragraph
from derive.script import Derivation
from derive.terms import Op, Relation, Statement, Term, build

_SAMPLES, _POINTS = 20, 60


def likelihood(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a problem with an unknown variance."""
    for problem in (problem for problem in derivation.problems if problem.solution):
        for variance in (part.symbol for part in problem.parts if isinstance(part, VarianceSteps)):
            case = Specimen.of(problem).case(features(_SAMPLES), noise=1.0)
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
    """For steps that give the mean or the bias, and the covariance, of one estimate with a penalty."""
    claims = [(step, c) for step in derivation.steps for c in step.claims if c.relation is Relation.EQUAL]
    for (first, mean), (second, spread) in product(claims, repeat=2):
        if spread.left.op is Op.COVARIANCE and (bias := _bias(mean, spread.left.args[0])):
            symbols = symbols_of([bias, spread.right])
            penalties, matrices = (
                [s for s in symbols_of([bias]) if s.is_scalar],
                [s for s in symbols if not s.is_scalar],
            )
            if len(penalties) == 1 and sorted(map(is_vector, matrices)) == [False, True]:
                data = {s: 1.0 if s.is_scalar else WEIGHTS if is_vector(s) else features(_SAMPLES) for s in symbols}
                errors = ops.squared_norm(bias), ops.trace(spread.right)
                yield _trade(penalties[0], case_of(data), errors, (first, second))


def _bias(claim: Statement, estimate: Term) -> Term | None:
    """From E[w] − β = …, E[w − β] = … or E[w] = …, where β is the one vector on the right."""
    truths = [symbol for symbol in symbols_of([claim.right]) if symbol.shape == estimate.shape]
    if len(truths) != 1 or not is_vector(estimate):
        return None
    mean = build.expectation(estimate)
    if claim.left in (build.sub(mean, truths[0]), build.expectation(build.sub(estimate, truths[0]))):
        return claim.right
    return build.sub(claim.right, truths[0]) if claim.left == mean else None


def _trade(penalty: Term, case: Case, errors: tuple[Term, Term], steps: tuple[Step, Step]) -> Plot:
    grid = np.geomspace(1e-3, 10, _POINTS)
    bias, variance = (np.array([value(term, case.with_arrays({penalty: t})) for t in grid]) for term in errors)
    total, name = bias + variance, unicode(penalty)
    curves, best = {"squared bias": bias, "variance": variance, "their sum": total}, int(total.argmin())
    first, second = (Reference(step.number) for step in steps)
    sources = ("The squared bias from ", first, " and the total variance from ", second, ", on made-up data. ")
    return Plot(
        "bias-variance",
        (*sources, f"A larger {name} trades variance for bias. Their sum is least near {name} = {grid[best]:.2g}."),
        f"Against {name}, the bias rises and the variance falls. Their sum dips at {grid[best]:.2g}.",
        (
            *(Series(label, list(grid), list(curve)) for label, curve in curves.items()),
            Series("", [grid[best]], [total[best]], "mark"),
        ),
        name,
        "expected squared error",
        "log",
    )
