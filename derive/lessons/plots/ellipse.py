"""A cloud of points, and the ellipses of the Gaussian that is fitted to it."""

from collections.abc import Iterator

import numpy as np

from derive.audit.case import Array
from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import case_of, has_fixed_size, is_vector, series_of, solution
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.report.text import paragraph
from derive.script import Derivation
from derive.terms import Op, Term

_SAMPLES, _MEAN, _ROOT = 80, np.array([2.0, 1.0]), np.array([[1.6, 0.0], [0.6, 0.6]])
_WIDTH, _HEIGHT = 5.0, 2.75


def ellipse(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a table of samples and a square unknown that turns out to be their covariance, or its inverse."""
    for problem in derivation.problems:
        data = [symbol for _, symbol in problem.parameters if symbol.op is Op.SYMBOL]
        spread = next((u for u in problem.unknowns if u.shape.is_square and not u.is_scalar), None)
        tables = [s for s in data if spread and s.shape.cols == spread.shape.cols and not s.shape.is_square]
        if spread is None or len(tables) != 1 or has_fixed_size(data):
            continue
        vectors = (s for s in (*problem.unknowns, *data) if is_vector(s) and s.shape.rows == spread.shape.rows)
        mean = next(vectors, None)
        centre = _MEAN if mean else np.zeros(2)
        points = np.round(centre + np.random.default_rng(5).normal(size=(_SAMPLES, 2)) @ _ROOT.T, 2)
        case = case_of({s: points if s in tables else _plain(s) for s in data})
        found = {**case.arrays, **dict(zip(problem.unknowns, solution(problem, programs, case), strict=True))}
        centre = found[mean] if mean else centre
        scatter = (points - centre).T @ (points - centre) / _SAMPLES
        for covariance in (found[spread], np.linalg.inv(found[spread])):
            if np.allclose(covariance, scatter, rtol=0.25):
                yield _drawn(points, centre, covariance, mean, spread)


def _plain(symbol: Term) -> Array:
    if symbol.is_scalar:
        return np.ones(())
    return _MEAN if is_vector(symbol) else np.eye(2)


def _drawn(points: Array, centre: Array, covariance: Array, mean: Term | None, spread: Term) -> Plot:
    """The square root of the covariance takes the unit circle to the inner ellipse."""
    variances, directions = np.linalg.eigh(covariance)
    axes, angles = directions * np.sqrt(variances), np.linspace(0, 2 * np.pi, 121)
    rim = np.column_stack([np.cos(angles), np.sin(angles)]) @ axes.T
    inside = int((np.linalg.norm(np.linalg.solve(axes, (points - centre).T), axis=0) <= 2).sum())
    labels = {1: "1 standard deviation", 2: "2 standard deviations"}
    return Plot(
        "ellipse",
        paragraph(
            f"The Gaussian fitted to {len(points)} made-up samples. Its density is constant on each ellipse. ",
            "Their axes lie along the eigenvectors of ",
            spread,
            f". The outer one holds {inside} of the samples, and {1 - np.exp(-2):.0%} of the probability.",
        ).text,
        "Two tilted ellipses share their centre with a cloud of points, and follow its shape.",
        (
            series_of("", points, "dots"),
            *(series_of(label, centre + radius * rim) for radius, label in labels.items()),
            *(series_of("", centre + np.outer([-2, 2], axis), "guide") for axis in axes.T),
            Series(unicode(mean) if mean else "", [centre[0]], [centre[1]], "mark"),
        ),
        "feature 1",
        "feature 2",
        y_limits=(centre[1] - _HEIGHT, centre[1] + _HEIGHT),
        plane=(centre[0] - _WIDTH, centre[0] + _WIDTH),
    )
