"""Arguments are paired by position. This makes sure that their positions mean the same."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from numeric.routines.representations.conversion import parts_of

Argument = tuple[Any, ...]  # Its name, its value, and the size of each axis, by name.
# Dask's shuffles that leave rows in the order of their arrival.
UNORDERED_TASKS = ("diskshuffle", "p2pshuffle", "hashjoinp2p")


def aligned(*arguments: Argument, streamed: Callable[[list[Any]], bool] | None = None) -> list[Any]:
    """The values, with lazy ones computed together unless `streamed` accepts them. Labels must agree."""
    given = [value for _, value, *_ in arguments]
    values = given
    if all(type(value) is np.ndarray for value in given):
        return given
    if any(map(is_lazy, given)):
        require_same_shuffles(arguments)
        if not (streamed and streamed(given)):
            computed = iter(sys.modules["dask"].compute(*filter(is_lazy, given)))
            values = [next(computed) if is_lazy(value) else value for value in given]
    seen: dict[str, tuple[str, Any]] = {}
    for (name, _, *sizes), value in zip(arguments, values, strict=True):
        for size, place, labels in labelled_axes(name, value, sizes):
            first, expected = seen.setdefault(size, (place, labels))
            if len(labels) == len(expected) and not labels.equals(expected):
                raise ValueError(
                    f"{place} and {first} have different labels, or the same in another order; "
                    "reindex one like the other, or pass .to_numpy() to pair them by position"
                )
    require_same_dimensions(arguments)
    return [unlabelled(value) for value in values]


def is_lazy(value: Any) -> bool:
    """Whoever holds a Dask collection has imported Dask, so nobody else pays for that import."""
    return "dask" in sys.modules and any(map(sys.modules["dask"].is_dask_collection, parts_of(value)))


def dimensions_of(value: Any) -> tuple[Any, ...]:
    """The names of the axes of an xarray."""
    return value.dims if isinstance(getattr(value, "dims", None), tuple) else ()


def unlabelled(value: Any) -> Any:
    """An xarray hides whether its data are lazy, sparse or masked."""
    return value.data if dimensions_of(value) else value


def labelled_axes(name: str, value: Any, sizes: list[str]) -> Iterator[tuple[str, str, Any]]:
    """For each axis that has labels: its size, what to call it, and the labels."""
    places = list(zip([*sizes, "sides"], (f"the rows of {name}", f"the columns of {name}"), strict=False))
    if isinstance(value, list | tuple):
        rows = enumerate(value) if value and hasattr(value[0], "axes") else ()
        found = [(sizes[-1], f"the entries of {name}[{i}]", row.axes[0]) for i, row in rows if hasattr(row, "axes")]
    elif dimensions := dimensions_of(value):
        found = [
            (size if key == dimension else f"{size} {key}", place, coordinate.to_index())
            for (size, place), dimension in zip(places, dimensions, strict=False)
            for key, coordinate in getattr(value, "coords", {}).items()
            if coordinate.dims == (dimension,)
        ]
    else:
        found = [(*place, labels) for place, labels in zip(places, getattr(value, "axes", ()), strict=False)]
    return (entry for entry in found if hasattr(entry[2], "equals") and len(entry[2]) > 1)


def require_same_dimensions(arguments: tuple[Argument, ...]) -> None:
    """A dimension that xarray knows by one name cannot stand for two sizes."""
    seen: dict[Any, tuple[str, str]] = {}
    for name, value, *sizes in arguments:
        for dimension, size in zip(dimensions_of(value), sizes, strict=False):
            first, expected = seen.setdefault(dimension, (name, size))
            if size != expected and not str(dimension).startswith("dim_"):
                raise ValueError(f"{name} and {first} have the dimension {dimension!r} in places that do not match")


def require_same_shuffles(arguments: tuple[Argument, ...]) -> None:
    """Dask frames that are computed together share their shuffles. Arrays that were taken from them do not."""
    for name, value, *sizes in arguments:
        for other, partner, *shared in arguments:
            origins = planned_shuffles if is_lazy_frame(value) and is_lazy_frame(partner) else shuffles
            if other != name and sizes and sizes[0] in shared and origins(value) - origins(partner):
                raise ValueError(
                    f"the rows of {name} come from a Dask merge or shuffle that {other} does not share, so their "
                    "order may differ; pass columns of one Dask frame, slice both from one array, or persist the frame"
                )


def is_lazy_frame(value: Any) -> bool:
    return is_lazy(value) and hasattr(type(value), "known_divisions")


def planned_shuffles(frame: Any) -> set[str]:
    """The steps of a frame's plan that reorder rows. Under a sorted index, the labels tell instead."""
    steps = () if frame.known_divisions else frame.expr.walk()
    return {step._name for step in steps if any(kind in type(step).__name__ for kind in ("Merge", "Join", "Shuffle"))}


def shuffles(value: Any) -> set[str]:
    """The shuffles that computing the value would run. A persisted result is a future, and runs none."""
    if not is_lazy(value) or isinstance(value, Sequence) or (is_lazy_frame(value) and not planned_shuffles(value)):
        return set()
    graph = dict((value.optimize() if is_lazy_frame(value) else value).__dask_graph__())
    names = {str(key[0] if isinstance(key, tuple) else key) for key, task in graph.items() if not hasattr(task, "done")}
    return {name for name in names if name.startswith(UNORDERED_TASKS)}
