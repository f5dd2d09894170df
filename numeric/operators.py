"""Penalty operators Γ for smoothing: `tikhonov.solve(identity, signal, strength * Γ)`."""

from collections.abc import Callable
from math import comb
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

# Past this order the binomial coefficients are no longer exact in float64.
_HIGHEST_ORDER = 56


def difference_operator(n: int, order: int = 1) -> sparse.csr_array:
    """The sparse (n − order)×n matrix D with Dx = numpy.diff(x, order). It is 0 on polynomials of lower degree."""
    n, order = _whole("n", n, least=1), _whole("order", order, least=0)
    if order >= n:
        raise ValueError(f"n must be more than order: {n} points have no difference of order {order}")
    if order > _HIGHEST_ORDER:
        raise ValueError(f"order must be at most {_HIGHEST_ORDER}, past which float64 cannot hold the coefficients")
    stencil = [(-1.0) ** (order - k) * comb(order, k) for k in range(order + 1)]
    return sparse.diags_array(stencil, offsets=range(order + 1), shape=(n - order, n), format="csr")


def fourier_operator(
    n: int, order: int = 1, *, weight: Callable[[NDArray[np.float64]], ArrayLike] | None = None
) -> NDArray[np.float64]:
    """The dense n×n matrix Γ with ‖Γx‖² = Σₖ weight(|fₖ|)²·|x̂ₖ|², where x̂ is the unitary Fourier transform of x.

    Its rows are the constant, then a cosine and a sine for each frequency f = 1/n, 2/n, … up to ½ cycle a sample,
    each times its weight. The default weight (2πf)^order penalises that derivative of a periodic signal.
    """
    n, order = _whole("n", n, least=1), _whole("order", order, least=0)
    cycles = (np.arange(n) + 1) // 2
    # Reducing k·t modulo n in integers keeps every angle accurate.
    angles = 2 * np.pi / n * (np.outer(cycles, np.arange(n)) % n)
    basis = np.cos(angles)
    basis[2::2] = np.sin(angles[2::2])
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    weights = np.asarray((2 * np.pi * cycles / n) ** order if weight is None else weight(cycles / n))
    if weights.shape not in ((), (n,)) or np.iscomplexobj(weights) or not np.isfinite(weights).all():
        raise ValueError("weight must give one finite real number for each frequency, 0 included")
    return weights.reshape(-1, 1) * basis


def _whole(name: str, value: int, least: int) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    return int(value)
