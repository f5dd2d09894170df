"""The smallest input that still shows a fault, as code to paste."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from derive.audit.calling import Subject
from derive.audit.case import Case, array_shape
from derive.audit.drawing import Drawer
from derive.audit.judging import Judge, Trial
from derive.terms import ONE, Size

MOST_TRIALS = 400


def shrink(trial: Trial, fails: Callable[[Trial], bool], judge: Judge, drawer: Drawer) -> Trial:
    """Drop rows and columns, and simplify entries, for as long as the hypotheses hold and the fault stays."""
    budget, seen = MOST_TRIALS, set()
    while True:
        for case in (*_smaller(trial.case, drawer), *_plainer(trial.case)):
            key = repr([dict(case.sizes), *(array.tolist() for array in case.arrays.values())])
            if key in seen or case.data.broken(judge.contract.hypotheses):
                continue
            seen.add(key)
            if (budget := budget - 1) < 0:
                return trial
            if (found := judge(case)) and fails(found):
                trial = found
                break
        else:
            return trial


def _smaller(case: Case, drawer: Drawer) -> Iterator[Case]:
    for name, length in case.sizes.items():
        for dropped in [range(length // 2, length), *([k] for k in reversed(range(length)))]:
            sizes = {**case.sizes, name: length - len(dropped)}
            if sizes[name] < 1 or any(size.value(sizes) < 1 for size in drawer.dimensions):
                continue
            arrays = {}
            for symbol, array in case.arrays.items():
                for axis, size in enumerate(size for size in symbol.shape if size != ONE):
                    array = np.delete(array, dropped, axis) if size == Size.of(name) else array
                arrays[symbol] = np.asarray(array[tuple(map(slice, array_shape(symbol, sizes)))])
            if all(array.shape == array_shape(symbol, sizes) for symbol, array in arrays.items()):
                yield replace(case, sizes=sizes, arrays=_in_order(arrays, case))


def _plainer(case: Case) -> Iterator[Case]:
    """Whole arrays first, then single entries; a symmetric matrix stays so."""
    for symbol, array in case.arrays.items():
        for simple in _simplifications(array):
            if _complexity(simple) < _complexity(array):
                yield case.with_arrays(_in_order({symbol: simple}, case))
    for symbol, array in case.arrays.items():
        is_symmetric = array.ndim == 2 and np.array_equal(array, array.T)
        for place in np.ndindex(array.shape):
            for simple in _simplifications(np.asarray(array[place])):
                changed = array.copy(order="K")
                changed[place] = changed[place[::-1] if is_symmetric else place] = simple
                if _complexity(changed) < _complexity(array):
                    yield case.with_arrays({symbol: changed})


def _simplifications(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    yield from (np.full_like(array, value) for value in (0, 1, 2))
    for digits in (0, 2, 5, 9):
        shorter = np.reshape([float(f"{entry:.{digits}e}") for entry in array.flat], array.shape)
        yield shorter.astype(array.dtype)


def _complexity(array: NDArray[Any]) -> tuple[int, float]:
    return sum(len(repr(entry)) for entry in array.ravel().tolist()), float(np.abs(array.astype(float)).sum())


def _in_order(arrays: dict[Any, NDArray[Any]], like: Case) -> dict[Any, NDArray[Any]]:
    """LAPACK overwrites only arrays in Fortran order, so a fault may depend on it."""
    return {s: np.asarray(a, order="F" if np.isfortran(like.arrays[s]) else "C") for s, a in arrays.items()}


def pasteable(case: Case, subject: Subject) -> list[str]:
    lines = []
    for name, symbol in subject.parameters:
        value = case.argument(symbol)
        if isinstance(value, np.ndarray):
            options = f", dtype=np.{value.dtype}" if value.dtype != float else ""
            options += ', order="F"' if np.isfortran(value) else ""
            value = f"np.array({value.tolist()}{options})"
        lines.append(f"{name} = {value}")
    return [*lines, subject.call_text()]
