"""A convex problem in a matrix Z with terms on its rows and on its columns, as one in the vector of its entries."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric.routines.checks import require_finite
from numeric.routines.guards import as_matrix
from numeric.routines.joint import column_group
from numeric.routines.primitives.arrays import Array, Matrix, dense
from numeric.routines.unrounded import wordwise

FOR_EACH_ENTRY = ("target", "above", "below", "lower", "upper", "softness", "factors")


class Across(NamedTuple):
    """A block, a loss or a ramp whose matrix multiplies Zᵀ."""

    record: Any


def over_all_entries(
    routine: Callable[..., tuple[Array, ...]],
    blocks: Sequence[Any],
    sizes: tuple[int],
    columns: int,
    damping: Any = None,
    tilt: Any = None,
    **records: Sequence[Any],
) -> tuple[Array]:
    """What the routine would give for these arguments. FZ is (F ⊗ I)z, and that product is sparse."""
    places = np.arange(sizes[0] * columns).reshape(-1, columns)
    restated = {name: [on_entries(record, places) for record in each] for name, each in records.items()}
    pull = None if tilt is None else (spread_over(places.shape, *tilt),)
    (point,) = routine(
        [on_entries(block, places) for block in blocks], (places.size,), damping=damping, tilt=pull, **restated
    )
    return (point.reshape(places.shape),)


def on_entries(record: Any, places: Any) -> Any:
    if isinstance(record, Across):
        return on_entries(record.record, places.T)
    require_finite(record.name, design := column_group(record.matrix[0], len(places)))
    shape, order = (design.shape[0], places.shape[1]), np.argsort(places, axis=None)
    for_each_column = partial(wordwise, lambda word: sparse.kron(word, sparse.eye_array(shape[1]), format="csr"))
    fields = {name: spread_over(shape, value) for name, value in record._asdict().items() if name in FOR_EACH_ENTRY}
    if getattr(record, "data", ()):
        fields["data"] = tuple(spread_over(shape, value) for value in record.data)
    for name in (name for name in ("weight", "covariance") if getattr(record, name, None) is not None):
        fields[name] = for_each_column(as_matrix(getattr(record, name)))
    return record._replace(matrix=(for_each_column(design)[:, order],), **fields)


def spread_over(shape: tuple[int, ...], value: Matrix) -> Matrix:
    if value is None or not np.ndim(value):
        return value
    return wordwise(lambda word: np.broadcast_to(dense(word), shape).ravel(), value)
