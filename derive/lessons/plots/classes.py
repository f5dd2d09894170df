"""Two classes in a plane with the boundary between them, and the weights where nothing holds them back."""

from collections.abc import Iterator
from math import log

import numpy as np

from derive.audit.case import Array, Case
from derive.lessons.model import Plot, Series, Style
from derive.lessons.plots.linear_model import LinearModel, linear_model
from derive.lessons.plots.specimen import series_of
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.report.text import paragraph
from derive.script import Derivation

_EACH, _WIDTH, _HEIGHT = 16, 5.0, 2.75
_OVERLAPPING, _TOUCHING, _APART = 0.9, 1.5, 2.0  # the distance of each class from the middle
_SURE, _WIDEST_MARGIN = 0.9, 8.0
_PRICES = np.geomspace(1e-6, 1e2, 17)


def _samples(distance: float) -> tuple[Array, Array]:
    """Points, and the sign of the class of each."""
    signs = np.repeat([1.0, -1.0], _EACH)
    spread = np.random.default_rng(296).normal(size=(2 * _EACH, 2)) * [1.1, 0.8]
    return np.round(spread + distance * np.outer(signs, [1.0, 0.4]), 2), signs


def _case(model: LinearModel, other_label: float, distance: float) -> Case:
    points, signs = _samples(distance)
    return model.case(points, np.where(signs > 0, 1.0, other_label))


def _classifiers(derivation: Derivation) -> Iterator[tuple[LinearModel, float]]:
    for model in filter(None, map(linear_model, derivation.problems)):
        if (other_label := model.other_label) is not None:
            yield model, other_label


def boundary(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a classifier. A loss that ends has a street and support vectors, and a likelihood has probabilities."""
    for model, other_label in _classifiers(derivation):
        w, b = model.fit(programs, _case(model, other_label, _TOUCHING))
        points, signs = _samples(_TOUCHING)
        name = unicode(model.response)
        if model.loss(_WIDEST_MARGIN) == 0:
            more, says = _street(w, b, _margin_for(model, 0.0), points, signs)
        else:
            more, says = _probabilities(model, w, b)
        says = f"The score is 0 on the thick line. {says}"
        yield Plot(
            "boundary",
            (f"Two classes of made-up samples{model.told_settings}. {says}",),
            f"A straight line parts most of the points of one class from those of the other. {says}",
            (
                series_of(f"{name} = 1", points[signs > 0], "filled"),
                series_of(f"{name} = {other_label:g}".replace("-", "−"), points[signs < 0], "hollow"),
                _level_line("", w, b, "bold"),
                *more,
            ),
            "feature 1",
            "feature 2",
            y_limits=(-_HEIGHT, _HEIGHT),
            plane=(-_WIDTH, _WIDTH),
        )


def _street(w: Array, b: float, edge: float, points: Array, signs: Array) -> tuple[list[Series], str]:
    supports = points[signs * (points @ w + b) <= edge * (1 + 1e-5)]
    edges = [_level_line("", w, b + side * edge, "guide") for side in (1, -1)]
    says = (
        f"The dashed lines, at the scores ±{edge:.3g}, are the edges of the street. "
        f"The {len(supports)} support vectors are ringed: each lies on its own edge or falls short of it. "
        "Take away the other points, and nothing changes."
    )
    return [*edges, series_of("support vector", supports, "rings")], says


def _probabilities(model: LinearModel, w: Array, b: float) -> tuple[list[Series], str]:
    """The loss is a multiple of a negative log-likelihood if the probabilities of the two labels then add up to 1."""
    unit = model.loss(0) / log(2)
    if not np.allclose([np.exp(-model.loss(t) / unit) + np.exp(-model.loss(-t) / unit) for t in (0.5, 2)], 1):
        return [], "The further a sample lies on its own side, the less it costs."
    margin = _margin_for(model, -unit * log(_SURE))
    lines = [_level_line(f"P = {p:.1f}", w, b + t, "line") for p, t in ((_SURE, -margin), (1 - _SURE, margin))]
    says = (
        f"There the two labels are equally likely. On the lines beside it, the probability P of the label 1 is {_SURE} "
        f"and {1 - _SURE:.1f}. The longer the weight vector, the closer together they lie."
    )
    return lines, says


def _margin_for(model: LinearModel, loss: float) -> float:
    """The least at which the loss has fallen so far, by bisection."""
    low, high = 0.0, _WIDEST_MARGIN
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (low, middle) if model.loss(middle) <= loss else (middle, high)
    return high


def _level_line(label: str, w: Array, b: float, style: Style) -> Series:
    """Where xᵀw + b = 0, from beyond one edge of the picture to beyond the other."""
    if not (length := np.linalg.norm(w)):
        raise ValueError("every point has the same score")
    along = 2 * _WIDTH * np.array([-w[1], w[0]]) / length
    return series_of(label, np.outer([-1, 1], along) - b * w / length**2, style)


def running_away(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For a classifier whose loss never ends, and a number that can take its penalty away."""
    for model, other_label in _classifiers(derivation):
        for price in model.settings if model.loss(_WIDEST_MARGIN) else ():
            doubled = model._replace(settings={**model.settings, price: 2 * model.settings[price]})
            is_on_loss = doubled.loss(0) > 1.5 * model.loss(0)
            grid, lengths = 1 / _PRICES if is_on_loss else _PRICES, {}
            for label, distance in (("separable classes", _APART), ("overlapping classes", _OVERLAPPING)):
                cases = (_case(model, other_label, distance).with_arrays({price: t}) for t in grid)
                lengths[label] = [float(np.linalg.norm(model.fit(programs, case)[0])) for case in cases]
            apart, overlapping = lengths.values()
            if apart[0] > 1.02 * apart[1] and overlapping[0] < 1.001 * overlapping[1]:
                name, weights = unicode(price), unicode(model.slope)
                yield Plot(
                    "running-away",
                    paragraph(
                        f"As {name} {'grows' if is_on_loss else 'falls'}, the penalty fades. ",
                        "Where the classes overlap, ",
                        model.slope,
                        " settles at the fit with no penalty. Where a line separates them it grows without end, "
                        "since a longer vector widens every margin.",
                    ).text,
                    f"Against {name}, the length of {weights} levels off at {overlapping[0]:.2g} for overlapping "
                    f"classes. For separable ones it reaches {apart[0]:.2g}, and is still rising.",
                    tuple(Series(label, list(grid), curve) for label, curve in lengths.items()),
                    name,
                    f"length of {weights}",
                    "log",
                )
