"""Checks of an answer beside the exact solve. Each says whether it holds, or None where it does not apply."""

from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np
from flint import fmpq

from derive.audit.calling import Subject, arrays_in, has_shapes
from derive.audit.case import Array, Case
from derive.audit.contracts import Contract
from derive.audit.exact_answer import flat
from derive.audit.judging import HOPELESS, STABLE, Trial
from derive.audit.symmetries import Units, reorderable
from derive.terms import ONE, Term
from numeric.reference.rational import exact, null_space, number, rounded

SVD, NEARBY, SCALING, ORDER = "SVD solve", "no nearby point is better", "scaling", "row order"
Property = Callable[[Subject, Trial, list[Array]], bool | None]


class Properties:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.scalings = Units(contract).scalings() if contract.results else []
        self.shuffled = reorderable(contract) if contract.results else []

    def checks(self) -> dict[str, Property]:
        """Those that the contract has."""
        has_model = self.contract.objective and self.contract.objective.linear
        every: list[tuple[str, Property, object]] = [
            (SVD, self.agrees_with_svd, has_model),
            (NEARBY, self.is_locally_best, has_model),
            (SCALING, self.follows_scaling, self.scalings),
            (ORDER, self.ignores_order, self.shuffled),
        ]
        return {name: check for name, check, applies in every if applies}

    def agrees_with_svd(self, subject: Subject, trial: Trial, answer: list[Array]) -> bool | None:
        truth = trial.truth
        if truth.model is None:
            return None
        z, condition = truth.model.by_svd()
        allowed = 2 * trial.allowed + STABLE * (condition + truth.sensitivity) * condition
        difference = np.abs(flat(answer)[truth.places] - z).max() * truth.gauges[0].max()
        return bool(difference <= allowed) if allowed < HOPELESS else None

    def is_locally_best(self, subject: Subject, trial: Trial, answer: list[Array]) -> bool | None:
        """The objective itself, exactly, at the answer and a little way along each direction that is allowed."""
        objective, truth = self.contract.objective, trial.truth
        if objective is None or truth.model is None or not truth.is_easy or trial.allowed > 1e-6:
            return None
        values, at = flat(answer), objective.evaluator(trial.case.data)
        z, s = exact(values[truth.places]), number(np.delete(values, truth.places)[0] if objective.scale else 1)
        if s <= 0:
            return False
        # On a nearly exact fit, rounding z changes the residual, and so the best scale.
        is_noisy = abs(truth.model.value(truth.model.minimiser)) * 10**12 > abs(truth.model.constant)
        rivals = [(z, s * factor) for factor in (fmpq(99, 100), fmpq(101, 100)) if objective.scale and is_noisy]
        for direction in null_space(truth.model.C).transpose().tolist():
            step = exact(direction) * number(0.01 / truth.gauges[0].max()) / max(map(abs, direction))
            rivals += [(z + step, s), (z - step, s)]
        cost = at([objective.cost], z.entries(), s)
        return all(at([objective.cost], point.entries(), scale) >= cost for point, scale in rivals)

    def follows_scaling(self, subject: Subject, trial: Trial, answer: list[Array]) -> bool | None:
        if not trial.truth.is_easy:
            return None
        exponents, degrees = self.scalings[_rng_of(trial).integers(len(self.scalings))]
        case = trial.case.with_arrays({s: trial.case.arrays[s] * 2.0**e for s, e in exponents.items()})
        factors = 2.0 ** rounded(exact(degrees))[:, 0]
        return _same(
            subject, trial, answer, case, lambda parts: [part / f for part, f in zip(parts, factors, strict=True)]
        )

    def ignores_order(self, subject: Subject, trial: Trial, answer: list[Array]) -> bool | None:
        if not trial.truth.is_unique:
            return None
        orders = {name: _rng_of(trial).permutation(trial.case.sizes[name]) for name in self.shuffled}
        undone = {name: np.argsort(order) for name, order in orders.items()}
        case = trial.case.with_arrays({s: _reordered(s, array, orders) for s, array in trial.case.arrays.items()})
        results = self.contract.results
        return _same(
            subject,
            trial,
            answer,
            case,
            lambda parts: [_reordered(r, p, undone) for r, p in zip(results, parts, strict=True)],
        )


def _rng_of(trial: Trial) -> np.random.Generator:
    """So that a check of one trial is the same each time."""
    return np.random.default_rng([crc32(array.tobytes()) for array in trial.case.arrays.values()])


def _same(
    subject: Subject, trial: Trial, answer: list[Array], case: Case, undo: Callable[[list[Array]], Sequence[Array]]
) -> bool | None:
    """Whether the answer to the changed case, changed back, is the first answer."""
    allowed = max(1e3 * trial.allowed, 1e-9)
    if allowed >= HOPELESS:
        return None
    outcome = subject(case)
    again = arrays_in(outcome.returned, len(answer))
    if again is None or not has_shapes(again, trial.truth.shapes):
        return False if trial.truth.is_easy and not outcome.gave_up else None
    difference = flat(undo(again)) - flat(answer)
    return bool(np.isfinite(difference).all() and trial.truth.sizes_of(difference)[0] <= allowed)


def _reordered(term: Term, array: Array, orders: dict[str, np.ndarray]) -> Array:
    for axis, size in enumerate(size for size in term.shape if size != ONE):
        array = array.take(orders[str(size)], axis) if str(size) in orders else array
    return array
