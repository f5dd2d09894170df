"""A fit that scores each sample by xᵢᵀw + b, and what its objective charges for one sample.

The loss is read by evaluating the objective, so it makes no difference how that was written.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from derive.arithmetic.limits import NoValue
from derive.audit.case import Array, Case
from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import case_of, has_fixed_size, is_vector, solution, value
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.optimise.optimisation import Optimisation
from derive.report.symbols import symbols_of
from derive.report.text import listed, paragraph
from derive.script import Derivation
from derive.terms import ONE, Op, Term

_SETTINGS = (1.0, 0.75, 2.0)
_SCORES, _FAR = np.linspace(-3, 3, 49), 40.0


class LinearModel(NamedTuple):
    problem: Optimisation
    design: Term
    response: Term
    slope: Term
    level: Term | None
    settings: Mapping[Term, float]  # a value for each scalar of the data
    others: Sequence[Term]  # vectors that are held at ones, and square matrices that are held at the identity

    def case(self, table: Array, responses: Array) -> Case:
        lengths = dict(zip(self.design.shape, table.shape, strict=True))
        plain = {s: (np.ones if is_vector(s) else np.eye)(lengths[s.shape.rows]) for s in self.others}
        return case_of({**self.settings, **plain, self.design: table, self.response: responses})

    def fit(self, programs: Programs, case: Case) -> tuple[Array, float]:
        """w and b."""
        found = dict(zip(self.problem.unknowns, solution(self.problem, programs, case), strict=True))
        return found[self.slope], float(found[self.level]) if self.level else 0.0

    def cost(self, score: float, response: float = 1.0) -> float:
        """Of one sample, whose one feature is the score. As w stays at 1, any penalty is a constant."""
        point = {self.slope: np.ones(1)} | ({self.level: np.zeros(())} if self.level else {})
        case = self.case(np.array([[score]]), np.array([response])).with_arrays(point)
        return float(value(self.problem.working, case)) * (1 if self.problem.sense == "min" else -1)

    def loss(self, margin: float) -> float:
        """For a classifier: the cost beyond that of a sample which is far on its own side."""
        return self.cost(margin) - self.cost(_FAR)

    @property
    def other_label(self) -> float | None:
        """For a classifier, the label beside 1. Its loss is the mirror image, and a wider margin never costs more."""
        margins = (-2.5, -0.5, 0.5, 1.5, 2.5, _FAR)
        for label in (-1.0, 0.0):
            with suppress(NoValue):
                costs = np.array([self.cost(margin) for margin in margins])
                falls = (np.diff(costs) <= 0).all() and costs[0] > costs[-1]
                if falls and np.allclose([self.cost(-margin, label) for margin in margins], costs):
                    return label
        return None

    @property
    def told_settings(self) -> str:
        numbers = [f"{unicode(symbol)} = {number:g}" for symbol, number in self.settings.items()]
        arrays = [f"{unicode(symbol)} = {'𝟏' if is_vector(symbol) else 'I'}" for symbol in self.others]
        told = "".join(map(str, listed((each,) for each in (*numbers, *arrays))))
        return f", with {told}" if told else ""


def linear_model(problem: Optimisation) -> LinearModel | None:
    """For a problem with no closed form, and one table. The response is the vector of labels, or else the first."""
    data = [symbol for _, symbol in problem.parameters if symbol.op is Op.SYMBOL]
    slope, *levels = sorted(problem.unknowns, key=lambda unknown: unknown.is_scalar)
    tables = [symbol for symbol in data if ONE not in symbol.shape and not symbol.shape.is_square]
    is_affine = is_vector(slope) and len(levels) < 2 and all(level.is_scalar for level in levels)
    if problem.solution or not is_affine or len(tables) != 1 or has_fixed_size(data):
        return None
    (design,), settings = tables, _settings(problem, [symbol for symbol in data if symbol.is_scalar])
    arrays = [symbol for symbol in data if not symbol.is_scalar and symbol != design]
    if design.shape.cols != slope.shape.rows or any(symbol.shape.rows not in design.shape for symbol in arrays):
        return None
    written = set(symbols_of([problem.objective]))
    responses = (s for s in arrays if is_vector(s) and s.shape.rows == design.shape.rows and {s, design} <= written)
    models = [
        LinearModel(problem, design, y, slope, next(iter(levels), None), settings, [s for s in arrays if s != y])
        for y in responses
    ]
    return min(models, key=lambda model: len(models) > 1 and model.other_label is None, default=None)


def _settings(problem: Optimisation, scalars: list[Term]) -> dict[Term, float]:
    """For each, the plainest value that its own hypotheses allow."""
    facts, found = [*problem.derivation.facts, *problem.convexity], {}
    for scalar in scalars:
        own = [fact for fact in facts if list(symbols_of(fact.sides)) == [scalar]]
        found[scalar] = next((t for t in _SETTINGS if not case_of({scalar: t}).data.broken(own)), _SETTINGS[0])
    return found


def sample_loss(derivation: Derivation, _: Programs) -> Iterator[Plot]:
    """For a loss that is no parabola."""
    for model in filter(None, map(linear_model, derivation.problems)):
        costs = np.array([model.cost(1 + score) for score in _SCORES])
        if np.allclose(np.diff(costs, 3), 0):
            continue
        label = f"{unicode(model.response)} = 1"
        yield Plot(
            "loss",
            paragraph(
                f"What the objective charges for one sample with {label}, against the score that the model gives it",
                f"{model.told_settings}. The steeper the curve, the harder such a sample pulls on ",
                model.slope,
                ".",
            ).text,
            f"A convex curve, which is least near the score {1 + _SCORES[costs.argmin()]:g}.",
            (Series("", list(1 + _SCORES), list(costs - costs.min())),),
            "score",
            "loss, above its least value",
        )
