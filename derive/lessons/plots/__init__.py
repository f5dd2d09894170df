"""Plots, chosen by the structure of a derivation. Each calls the generated code or evaluates a derived formula."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile

from derive.arithmetic.limits import NoValue
from derive.audit.quadratic import NotQuadratic
from derive.lessons.model import Plot
from derive.lessons.plots.classes import boundary, running_away
from derive.lessons.plots.curves import descent, graph
from derive.lessons.plots.digits import digits_kept
from derive.lessons.plots.ellipse import ellipse
from derive.lessons.plots.estimates import bias_and_variance, likelihood
from derive.lessons.plots.geometry import projection
from derive.lessons.plots.intercept import fitted_line
from derive.lessons.plots.linear_model import sample_loss
from derive.lessons.plots.paths import knots, left_out, penalty_path
from derive.lessons.plots.signals import smoothing
from derive.lessons.programs import Programs
from derive.script import Derivation

# Yields its plot if the derivation has the structure for it.
Chooser = Callable[[Derivation, Programs], Iterator[Plot]]
_MOST_PLOTS = 2
_TEACHING: tuple[Chooser, ...] = (
    *(likelihood, bias_and_variance, projection, fitted_line, smoothing),
    *(ellipse, boundary, running_away, sample_loss),
    *(knots, penalty_path, left_out, descent, graph),
)


def teaching_plots(derivation: Derivation, programs: Programs) -> list[Plot]:
    return _plots(_TEACHING, derivation, programs)


def accuracy_plots(derivation: Derivation, programs: Programs) -> list[Plot]:
    return _plots([digits_kept], derivation, programs)


def _plots(choosers: Iterable[Chooser], derivation: Derivation, programs: Programs) -> list[Plot]:
    """The first of each name. Made-up data can miss a condition of a user's problem, and then there is no plot."""
    plots: dict[str, Plot] = {}
    for chooser in takewhile(lambda _: len(plots) < _MOST_PLOTS, choosers):
        with suppress(ValueError, NoValue, NotQuadratic):
            if plot := next(chooser(derivation, programs), None):
                plots.setdefault(plot.name, plot)
    return list(plots.values())
