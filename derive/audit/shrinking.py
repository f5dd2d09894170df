"""The smallest input that still shows a fault. Hypothesis chooses what to keep of its rows, columns and digits."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from derive.audit.case import Case, array_shape
from derive.audit.dice import Dice, least
from derive.audit.judging import Judge, Trial
from derive.audit.kinds import Table
from derive.audit.probing import Probed
from derive.audit.roles import Roles
from derive.terms import ONE, Size

ROUNDS = 3
FEW_ROWS, FEW_ENTRIES = 8, 24  # Up to these, each is a choice of its own.


def shrink(trial: Trial, fails: Callable[[Trial], bool], judge: Judge) -> Trial:
    """Each round starts from the last one's result, so there are fewer choices to make."""
    is_probed = isinstance(trial.truth, Probed)
    if is_probed and trial.answer is None:  # Probes could not tell when a refusal becomes fair.
        return trial
    tried: dict[object, Trial | None] = {_key(trial.case): trial}
    layout, budget = judge.layout, judge.contract.most_trials

    def simpler(case: Case, dice: Dice) -> Case | None:
        return _simpler(case, layout, not is_probed, dice) if budget > 0 else None

    def failure(case: Case | None) -> Trial | None:
        nonlocal budget
        if case and _key(case) not in tried:
            budget -= 1 + case.entries // 1000  # A large case counts as many.
            is_met = not case.data.broken(layout.to_test(case.kind))
            tried[_key(case)] = judge(case, judge.contract.truth_at(case.data, case.kind)) if is_met else None
        found = tried.get(_key(case)) if case else None
        return found if found and fails(found) else None

    for _ in range(ROUNDS):
        start, trial = trial, least(partial(simpler, trial.case), failure) or trial
        if trial is start:
            break
    return trial


def _key(case: Case) -> object:
    return *case.sizes.values(), *(array.tobytes() for array in case.arrays.values())


def _simpler(case: Case, layout: Roles, edits_entries: bool, dice: Dice) -> Case | None:
    """With the last option of each choice, this is the case itself."""
    kept = {name: _kept(length, dice) for name, length in case.sizes.items()}
    sizes, arrays = {name: len(places) for name, places in kept.items()}, {}
    for symbol, array in case.arrays.items():
        simple = _plainer(array, dice) if edits_entries else array
        for axis, size in enumerate(size for size in symbol.shape if size != ONE):
            is_named = size.names and size == Size.of(size.names[0])
            simple = simple.take(
                kept[size.names[0]] if is_named else np.arange(max(size.value(sizes), 0)), axis, mode="clip"
            )
        # LAPACK overwrites only arrays in Fortran order, so a fault may depend on it.
        arrays[symbol] = np.asarray(simple, order="F" if np.isfortran(array) else "C")
    fits = all(sizes.values()) and all(array.shape == array_shape(symbol, sizes) for symbol, array in arrays.items())
    return replace(case, sizes=sizes, arrays=arrays) if fits and layout.allows(sizes) else None


def _kept(length: int, dice: Dice) -> Table:
    if length <= FEW_ROWS:
        return np.flatnonzero(dice.array([False, True], length))
    return np.arange(min(1 + dice.one_of(range(2 ** length.bit_length())), length))


def _plainer(array: Table, dice: Dice) -> Table:
    """Each entry becomes 0, 1 or 2, or keeps some of its digits. A symmetric matrix stays so."""
    levels = (
        dice.array(range(8), *array.shape) if array.size <= FEW_ENTRIES else np.full(array.shape, dice.one_of(range(8)))
    )
    if array.ndim == 2 and np.array_equal(array, array.T):
        levels = np.minimum(levels, levels.T)
    plainer = array.copy()
    for level in np.setdiff1d(levels, 7):
        entries, places = np.unique(array[levels == level], return_inverse=True)
        simple = [level if level < 3 else float(f"{entry:.{(0, 2, 5, 9)[level - 3]}e}") for entry in entries]
        plainer[levels == level] = np.take(simple, places)
    return plainer
