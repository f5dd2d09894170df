"""What portable code calls, written against the array API standard. A generated module carries those that it needs.

No value decides a branch, so all of it can be traced. A condition gives a factor, which is 1 or NaN: a product takes
NaN into gradients too, where a choice would leave them 0.
"""

from typing import Any

from array_api_compat import array_namespace, device, is_array_api_obj, is_numpy_array, numpy


def as_arrays(**given: Any) -> list[Any]:
    """The namespace, the floating type with the device, and each argument in those. It has the axes that it names."""
    typed = [value for value, *_ in given.values() if is_array_api_obj(value) and not isinstance(value, float)]
    own = [value for value in typed if not is_numpy_array(value)] or typed or [numpy.zeros(1)]
    xp, sizes, arrays = array_namespace(*own), dict[str, int](), []
    floats = [kind for kind in {array.dtype for array in own} if xp.isdtype(kind, "real floating")]
    like = {"dtype": xp.result_type(*floats or [xp.asarray(0.0)]), "device": device(own[0])}
    for name, (value, *axes) in given.items():
        a = numpy.asarray(value) if isinstance(value, list | int | float) else value
        fits = is_array_api_obj(a) and not hasattr(a, "mask") and a.ndim == len(axes) and 0 not in a.shape
        fits = fits and (a.dtype in floats or not array_namespace(a).isdtype(a.dtype, "complex floating"))
        if not fits or a.shape != tuple(map(sizes.setdefault, axes, a.shape)):
            raise ValueError(f"{name} must be a plain, real array of shape {tuple(axes)}; the sizes so far are {sizes}")
        arrays.append(xp.asarray(a, **like) if is_numpy_array(a) else xp.astype(a, like["dtype"], copy=False))
        require(xp, xp.all(xp.isfinite(arrays[-1])), f"{name} must be finite")
    return [xp, like, *arrays]


def require(xp: Any, holds: Any, message: str) -> Any:
    """1, or a ValueError. Under tracing no value can be read, so there it is 1 or NaN."""
    try:
        if holds:
            return 1.0
    except (TypeError, RuntimeError):
        return xp.where(holds, 1.0, xp.nan)
    raise ValueError(message)


def qr(xp: Any, A: Any, message: str) -> tuple[Any, Any]:
    """A = QR, if its columns are independent beyond rounding. Householder's method wants the largest rows first."""
    info, order = xp.finfo(A.dtype), xp.argsort(-xp.max(abs(A), axis=1))
    require(xp, A.shape[0] >= A.shape[1], message)
    Q, R = xp.linalg.qr(xp.take(A, order, axis=0))
    unit = R / (xp.max(abs(R), axis=0) + info.smallest_normal)
    values = xp.linalg.svdvals(xp.where(xp.isfinite(unit), unit, 0.0))
    valid = require(xp, values[-1] > 8 * A.shape[0] ** 0.25 * info.eps * values[0], message)
    return xp.take(Q, xp.argsort(order), axis=0), valid * R


def cholesky(xp: Any, A: Any, message: str, singular: bool = False, floor: float = 0.0) -> Any:
    """A = LLᵀ, for A definite beyond its rounding and `floor`'s. If it may be singular, a scale for each row."""
    info, d = xp.finfo(A.dtype), abs(xp.linalg.diagonal(A))[:, None] + floor
    root = xp.sqrt(xp.where(d > 0, d, xp.min(xp.where(d > 0, d, xp.max(d))))) + info.smallest_normal
    values = xp.linalg.eigvalsh(unit := xp.where(xp.isfinite(scaled := A / root / root.T), scaled, -1.0))
    rounding, eye = 8 * info.eps * (1 + abs(values[-1])), xp.eye(A.shape[0], dtype=A.dtype, device=device(A))
    holds = (values[0] > (-rounding if singular else rounding)) & (xp.max(abs(unit - unit.T)) < info.eps**0.5)
    return require(xp, holds, message) * root * (1 if singular else xp.linalg.cholesky(xp.where(holds, unit, eye)))


def least_squares(xp: Any, A: Any, b: Any, message: str) -> Any:
    """(AᵀA)⁻¹Aᵀb."""
    Q, R = qr(xp, A, message)
    return xp.linalg.solve(R, Q.T @ b)


def solve_square(xp: Any, A: Any, b: Any, message: str) -> Any:
    """A⁻¹b. The scale of an equation says nothing of the rank."""
    scales = xp.max(abs(A), axis=1) + xp.finfo(A.dtype).smallest_normal
    Q, R = qr(xp, A / scales[:, None], message)
    return xp.linalg.solve(R, Q.T / scales @ b)


def plain_rank(xp: Any, A: Any, message: str) -> Any:
    """The rank that a pseudoinverse finds, if the units of the rows and columns do not change it."""
    tiny = xp.finfo(A.dtype).smallest_normal
    scaled = A / (xp.max(abs(A), axis=0) + tiny)
    rank, other = map(xp.linalg.matrix_rank, (A, scaled / (xp.max(abs(scaled), axis=1)[:, None] + tiny)))
    return require(xp, rank == other, message) * xp.astype(rank, A.dtype)


def pseudoinverse(xp: Any, A: Any, message: str) -> Any:
    valid = 1 + 0 * plain_rank(xp, A, message)
    return valid * xp.linalg.pinv(A, rtol=max(A.shape) * xp.finfo(A.dtype).eps)


def semidefinite_power(xp: Any, A: Any, exponent: Any) -> Any:
    values, vectors = xp.linalg.eigh(A)
    return vectors * xp.clip(values, min=0.0) ** exponent @ vectors.T


def piece(xp: Any, test: Any, above: Any, otherwise: Any) -> Any:
    """One value where the test is positive, and another where it is not. NaN is neither."""
    return xp.where(test > 0, above, xp.where(test <= 0, otherwise, xp.nan))


def sign(xp: Any, x: Any) -> Any:
    """Unlike the one that array-api-compat gives PyTorch, this can be batched."""
    return xp.where(x > 0, 1.0, xp.where(x < 0, -1.0, 0 * x))


def log_size(xp: Any, x: Any) -> Any:
    """log |x|, and 0 at 0, so that x = sign(x)·exp(log_size(x))."""
    return xp.log(xp.where(x == 0, 1.0, abs(x)))


def log_complement(xp: Any, x: Any) -> Any:
    """log(1 − e⁻ˣ) for x > 0, from whichever of e⁻ˣ and 1 − e⁻ˣ is the smaller."""
    return xp.where(x > 1, xp.log1p(-xp.exp(-xp.where(x > 1, x, 1.0))), xp.log(-xp.expm1(-x)))


def agree(xp: Any, left: Any, right: Any, magnitude: Any = 0.0) -> Any:
    """Whether two sides of a hypothesis are equal, but for the rounding of their size or of this magnitude."""
    size = largest_entry(xp, left) + largest_entry(xp, right) + magnitude
    return largest_entry(xp, left - right) <= xp.finfo(left.dtype).eps ** 0.5 * size


def at_least(xp: Any, left: Any, right: Any) -> Any:
    return left >= right - 64 * xp.finfo(right.dtype).eps * abs(right)


def largest_entry(xp: Any, array: Any) -> Any:
    return xp.max(abs(array))
