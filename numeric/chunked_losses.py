"""Newton's method on Dask arrays. Each chunk of rows answers as a loss of its own, in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from numeric.chunk_passes import Reply, digest_of, is_chunked, one_pass
from numeric.routines import newton
from numeric.routines.convex_terms import LogSumExp, Loss
from numeric.routines.primitives.arrays import Array
from numeric.routines.representations.conversion import real_matrix
from numeric.routines.smooth.objective import curved_term
from numeric.routines.unrounded import from_words, rounded, words_of


def inputs_of(record: Loss | LogSumExp) -> list[Any]:
    return [*record.matrix, record.target, *(record.data if isinstance(record, Loss) else [record.scale])]


def with_inputs(record: Loss | LogSumExp, inputs: list[Any]) -> Loss | LogSumExp:
    count = len(record.matrix)
    matrix, target, data = tuple(inputs[:count]), inputs[count], tuple(inputs[count + 1 :])
    if isinstance(record, Loss):
        return record._replace(matrix=matrix, target=target, data=data)
    return record._replace(matrix=matrix, target=target, scale=data[0])


def ask_loss(
    question: Callable[[Any], Any], record: Any, places: list[int], layout: tuple[Any, Any], *chunks: Any
) -> Reply:
    """The chunks are words of the record's inputs at these places."""
    inputs, arrays = inputs_of(record), [real_matrix(record.name, chunk) for chunk in chunks]
    for place in set(places):
        own = (array for at, array in zip(places, arrays, strict=True) if at == place)
        inputs[place] = from_words([word for array in own for word in words_of(array)])
    tables = [rounded(array).reshape(array.shape[0], -1) for array in arrays]
    return question(curved_term(with_inputs(record, inputs), *layout)), digest_of(tables), False


class ChunkedLoss:
    """Each question costs one pass over its rows, and every pass must find the same ones."""

    resident = is_walled = False

    def __init__(self, record: Loss | LogSumExp, sizes: Sequence[int], columns: int | None) -> None:
        from dask.array import asarray

        inputs, leader = inputs_of(record), next(filter(is_chunked, record.matrix))
        self.height, self.layout, self.found = leader.shape[0], (sizes, columns), dict[str, Any]()
        self.places, self.arrays = list[int](), list[Any]()
        for place, value in enumerate(inputs):
            # Beside a matrix unknown, a vector of data goes with the columns of t.
            is_by_column = isinstance(record, Loss) and place >= len(record.matrix) and np.ndim(value) == 1 and columns
            if np.shape(value)[:1] == (self.height,) and not is_by_column:
                for word in words_of(value):
                    self.places.append(place)
                    self.arrays.append(asarray(word).rechunk((leader.chunks[0], -1)[: word.ndim]))
                inputs[place] = None
        self.record = with_inputs(record, inputs)

    def gather(self, question: Callable[[Any], Any], merge: Callable[[list[Any]], Any]) -> Any:
        ask = partial(ask_loss, question, self.record, self.places, self.layout)
        return one_pass(ask, merge, self.arrays, self.record.name, self.found)


def can_stream_loss(record: Loss | LogSumExp, columns: int | None) -> bool:
    """A sum over rows, with no identity in its matrix and no edge to its domain."""
    if not any(map(is_chunked, record.matrix)) or any(each is not None and not np.ndim(each) for each in record.matrix):
        return False
    if isinstance(record, LogSumExp):
        return columns is not None
    return not any(np.ndim(edge) or np.isfinite(edge) for edge in (record.above, record.below))


def loaded(record: Loss | LogSumExp) -> Loss | LogSumExp:
    if not any(map(is_chunked, inputs := inputs_of(record))):
        return record
    from dask import compute

    computed = iter(compute(*filter(is_chunked, inputs)))
    return with_inputs(record, [real_matrix(record.name, next(computed)) if is_chunked(x) else x for x in inputs])


def chunked_loss(record: Loss | LogSumExp, sizes: Sequence[int], columns: int | None) -> Any:
    return (ChunkedLoss if any(map(is_chunked, record.matrix)) else curved_term)(record, sizes, columns)


def newton_minimum(
    blocks: Sequence[Any], sizes: Sequence[int], losses: Sequence[Loss | LogSumExp], *more: Any, **options: Any
) -> tuple[Array, ...]:
    """As in memory. A loss that cannot be taken a chunk at a time is loaded, as it is beside ramps."""
    options |= dict(zip(("damping", "tilt", "constraints", "ramps", "columns"), more, strict=False))
    columns, has_ramps = options.get("columns"), bool(options.get("ramps"))
    losses = [each if can_stream_loss(each, columns) and not has_ramps else loaded(each) for each in losses]
    return newton.newton_minimum(blocks, sizes, losses, **options, make_loss=chunked_loss)
