"""Unknowns so near an edge at 0, like a probability of 10⁻¹⁰⁰, that the solver of a model would round them to it.

With a share of its curvature, its give, such an unknown moves so much further that it shows, and still disturbs no
other. That move times the give is Newton's.
"""

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words
from numeric.routines.smooth.objective import SmoothObjective
from numeric.routines.smooth.recession import RampEnds
from numeric.routines.unrounded import rounded

FAINT = 2.0**-90  # A share of the energy of a point that the solver of a model resolves in full.


def tightness(objective: SmoothObjective, point: Array) -> Array:
    """For each unknown, the sum of its coefficients in the equalities and the ramps, each over the size of its row."""
    stated, total = objective.stated, np.zeros(objective.shape)
    ramps = [RampEnds(ramp, stated["sizes"], stated["columns"]) for ramp in stated["ramps"]]
    terms = [
        (ramp.linear, np.abs(rounded(ramp.data[2])) * (rounded(ramp.data[0]) < rounded(ramp.data[1]))) for ramp in ramps
    ]
    for term, factors in terms + ([(objective.constraint, 1.0)] if objective.constraint else []):
        rows = abs(term.matrix[:])
        gross = factors * (rows @ np.abs(point)) + (0.0 if term.target is None else np.abs(term.target))
        total += rows.T @ np.where(gross > 0, factors / gross, 0.0)
    return total


def faint_give(objective: SmoothObjective, point: Words, caution: float) -> Array:
    """It is 1 for an unknown that is not faint, or whose longer move a constraint or a kink might stop."""
    give, sizes = np.ones(objective.shape), np.abs(point[0])
    for term in (term for term in objective.losses if term.is_walled and term.coordinates is not None):
        (columns, factors), scaled = term.coordinates, sizes / objective.scales
        whole = (objective.hessian_diagonal(point, caution).reshape(sizes.shape) * scaled * scaled).sum()
        t = factors * sizes[columns]
        give[columns] = np.fmin(give[columns], term.weights_at(point, caution) * t * t / (FAINT * whole))
    if not (is_faint := (give > 0) & (give < 2.0**-80)).any():
        return np.ones(objective.shape)
    reach, norms = sizes / give, objective.norms[:, None]
    is_unfelt = (reach * norms < 2.0**-60 * (sizes * norms).max()) & (reach * tightness(objective, sizes) < 2.0**-20)
    return np.where(is_faint & is_unfelt, give, 1.0)
