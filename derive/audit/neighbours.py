"""The neighbouring problem that a wrong function does solve, found by trying small edits of the right one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

from derive.audit.calling import arrays_in, has_shapes
from derive.audit.case import Array, Case, Sizes
from derive.audit.contracts import Contract, FormulaContract
from derive.audit.convex.contract import ConvexContract
from derive.audit.convex.variants import variants, with_first_free
from derive.audit.exact_answer import ExactAnswer, flat
from derive.audit.judging import Trial
from derive.audit.kinds import LARGE, TALL
from derive.audit.roles import Roles
from derive.notation import unicode
from derive.terms import ONE, Term

Change = Callable[[Array, Sizes], Any]


class Neighbour(NamedTuple):
    """A change to the data before the exact solve, or to the function's answer, that might make the two agree."""

    says: str = ""
    data: Callable[[Case], Case] = lambda case: case
    answer: Callable[[list[Array], Sizes], list[Array]] = lambda parts, sizes: parts
    solve: Callable[[Case], ExactAnswer | None] | None = None  # in place of the contract's own


class Neighbours:
    def __init__(self, layout: Roles) -> None:
        self.contract, self.design = layout.contract, layout.design
        self.samples, self.features = layout.samples, layout.features
        self.counts = [size for size in dict.fromkeys([self.samples, self.features]) if size.names]
        self.truths: dict[tuple[str, str, Case], ExactAnswer | None] = {}

    def named(self, trials: Sequence[Trial], against: str) -> str:
        """ "matches ridge with λ·n", or nothing. Simpler edits are tried first."""
        trials = [trial for trial in trials if trial.case.kind not in LARGE]
        if len(trials) < 3:
            return ""
        trials = sorted(trials, key=lambda trial: trial.case.kind != TALL)[:12]
        is_convex = isinstance(self.contract, ConvexContract)
        intercepts = [Neighbour(), *(self._variants() if is_convex else self._intercepts())]
        inputs, outputs = list(self._inputs()), list(self._outputs())
        for intercept, (edit, output) in product(intercepts, _pairs(inputs, outputs)):
            if (intercept.says or edit.says or output.says) and self._matches(trials, intercept, edit, output):
                matches = f"matches {against} with {edit.says}" if edit.says else ""
                return ", and ".join(filter(None, [intercept.says, matches, output.says]))
        return ""

    def _matches(self, trials: Sequence[Trial], intercept: Neighbour, edit: Neighbour, output: Neighbour) -> bool:
        """Loosely enough for a solver that stops early, and on enough cases that no coincidence passes."""
        errors = []
        for trial in trials:
            if (truth := self._truth(trial.case, intercept, edit)) is None or not truth.is_easy:
                continue
            if (parts := arrays_in(trial.outcome.returned, len(truth.shapes))) is None:
                return False
            with np.errstate(all="ignore"):
                parts = output.answer(intercept.answer(parts, trial.case.sizes), trial.case.sizes)
            if not has_shapes(parts, truth.shapes) or not np.isfinite(flat(parts)).all():
                return False
            errors.append(truth.errors(parts).max())
            if errors[-1] > min(0.03, trial.error / 3 if trial.fault and trial.error > 1e-2 else 1):
                return False
        return len(errors) >= 3 and np.median(errors) <= min(1e-3, np.median([t.error for t in trials]) / 10 + 1e-12)

    def _truth(self, case: Case, intercept: Neighbour, edit: Neighbour) -> ExactAnswer | None:
        key = (intercept.says, edit.says, case)
        if key not in self.truths:
            try:
                with np.errstate(all="raise"):
                    self.truths[key] = (intercept.solve or _solver(self.contract))(intercept.data(edit.data(case)))
            except (FloatingPointError, np.linalg.LinAlgError):
                self.truths[key] = None
        return self.truths[key]

    def _multiples(self) -> Iterator[tuple[str, Callable[[Sizes], float]]]:
        """Patterns such as "{}·n", each with its factor."""
        yield from [("2{}", lambda _: 2), ("{}/2", lambda _: 0.5), ("−{}", lambda _: -1)]
        yield from [
            ("4{}", lambda _: 4),
            ("{}/4", lambda _: 0.25),
            ("√2·{}", lambda _: 2**0.5),
            ("{}/√2", lambda _: 0.5**0.5),
        ]
        patterns = [("{}·#", 1, 1), ("{}/#", 1, -1), ("{}·2#", 2, 1), ("{}/(2#)", 0.5, -1), ("{}·#/2", 0.5, 1)]
        for size, (pattern, k, power) in product(self.counts, [*patterns, ("2{}/#", 2, -1), ("{}·√#", 1, 0.5)]):
            yield pattern.replace("#", str(size)), _power_of(size, k, power)

    def _inputs(self) -> Iterator[Neighbour]:
        for symbol in sorted(self.contract.symbols, key=lambda symbol: (not symbol.is_scalar, symbol == self.design)):
            name = unicode(symbol)
            changes: dict[str, Change] = {"{} = 0": lambda a, _: 0 * a}
            if ONE not in symbol.shape and symbol.shape.is_square:
                changes |= {"{}ᵀ": lambda a, _: a.T, "{}⁻¹": lambda a, _: np.linalg.inv(a), "{}²": lambda a, _: a @ a}
                changes |= {
                    "{} = I": lambda a, _: np.eye(len(a)),
                    "the diagonal of {}": lambda a, _: np.diag(np.diag(a)),
                }
            elif symbol.is_scalar or len(self.contract.symbols) > 2:
                changes |= {"{}²": lambda a, _: a**2, "√{}": lambda a, _: np.sqrt(a), "1/{}": lambda a, _: 1 / a}
                changes |= {"{} = 1": lambda a, _: np.ones_like(a)}
            # A multiple of a target only multiplies the answer, and is better told that way.
            if symbol.is_scalar or (symbol != self.design and symbol.shape.rows != self.samples):
                changes = {pattern: _times(factor, 1) for pattern, factor in self._multiples()} | changes
            yield from (
                Neighbour(pattern.format(name), _on_symbol(symbol, change)) for pattern, change in changes.items()
            )

    def _outputs(self) -> Iterator[Neighbour]:
        results, n, p = self.contract.results, self.samples, self.features
        for place, result in enumerate(results):
            name = "value" if isinstance(self.contract, FormulaContract) else unicode(result)
            if result.shape.is_square and n.names and n != p:
                for count in (n - p, n - 1, n - p - 1):
                    says = f"divides by {str(count).replace('−', ' − ')} where {name} divides by {n}"
                    yield Neighbour(says, answer=_on_part(place, _times(_ratio(count, n), 1)))
            if result.is_scalar and n.names and n != p:
                yield Neighbour(f"returns √{name} for {name}", answer=_on_part(place, lambda a, _: a**2))
                yield Neighbour(f"returns the square of {name}", answer=_on_part(place, lambda a, _: np.sqrt(a)))
            for pattern, factor in self._multiples():
                yield Neighbour(
                    f"returns {pattern.format(name)} for {name}", answer=_on_part(place, _times(factor, -1))
                )
            if ONE not in result.shape:
                yield Neighbour(f"returns the transpose of {name}", answer=_on_part(place, lambda a, _: a.T))
        if len(results) == 2:
            yield Neighbour("returns its results in the other order", answer=lambda parts, _: parts[::-1])

    def _variants(self) -> Iterator[Neighbour]:
        """With a loss that is no square, centring does not stand for an intercept, so the objective is edited."""
        assert isinstance(self.contract, ConvexContract)
        yield from (Neighbour(says, solve=_solver(variant)) for says, variant in variants(self.contract))
        design, (weights, *others) = self.design, self.contract.results
        beside = [symbol for symbol in self.contract.symbols if self.features in symbol.shape]
        if design is None or others or beside != [design] or design.shape.cols != weights.shape.rows:
            return
        if weights.shape.cols == ONE and self.features.name:
            solve = _solver(with_first_free(self.contract))
            yield Neighbour("fits an intercept", solve=lambda case: _but_first(solve(self._with_ones(case))))
            yield Neighbour("does not penalise the first coefficient", solve=solve)

    def _with_ones(self, case: Case) -> Case:
        assert self.design is not None
        design = np.insert(case.arrays[self.design], 0, 1, axis=1)
        return replace(case, sizes={**case.sizes, self.features.name: design.shape[1]}).with_arrays(
            {self.design: design}
        )

    def _intercepts(self) -> Iterator[Neighbour]:
        """An unpenalised intercept gives the slopes of the centred data."""
        if not self.samples.names or self.samples == self.features:
            return

        def centred(case: Case) -> Case:
            axes = {s: [size for size in s.shape if size != ONE] for s in case.arrays}
            along = {s: sizes.index(self.samples) for s, sizes in axes.items() if sizes.count(self.samples) == 1}
            return case.with_arrays(
                {s: case.arrays[s] - case.arrays[s].mean(k, keepdims=True) for s, k in along.items()}
            )

        yield Neighbour("fits an intercept", centred)
        for end, kept in (("first", slice(1, None)), ("last", slice(-1))):
            trimmed = _on_part(0, _sliced(kept))
            yield Neighbour(f"fits an intercept, which it returns {end}", centred, trimmed)
        if self.design and self.design.shape.rows == self.samples:
            yield Neighbour("does not penalise the first coefficient", self._without_first, _on_part(0, _first_zeroed))

    def _without_first(self, case: Case) -> Case:
        """A free coefficient takes up all that lies along its column, and the others fit what is left."""
        assert self.design is not None
        column = case.arrays[self.design][:, 0].astype(float)
        data = {s: a for s, a in case.arrays.items() if s.shape.rows == self.samples != s.shape.cols}
        left = {s: a - np.multiply.outer(column, column @ a / (column @ column)) for s, a in data.items()}
        left[self.design][:, 0] = column
        return case.with_arrays(left)


def _solver(contract: Contract) -> Callable[[Case], ExactAnswer | None]:
    return lambda case: contract.truth_at(case.data)


def _but_first(truth: ExactAnswer | None) -> ExactAnswer | None:
    if truth is None or not truth.is_easy:
        return None
    entries = truth.entries[1:]
    return ExactAnswer(entries, [(len(entries),)], truth.gauges[:, 1:], truth.condition, truth.sensitivity)


def _pairs(inputs: Sequence[Neighbour], outputs: Sequence[Neighbour]) -> Iterator[tuple[Neighbour, Neighbour]]:
    return chain([(Neighbour(), Neighbour())], product([Neighbour()], outputs), product(inputs, [Neighbour()]))


def _power_of(size: Any, multiple: float, power: float) -> Callable[[Sizes], float]:
    return lambda sizes: multiple * size.value(sizes) ** power


def _ratio(above: Any, below: Any) -> Callable[[Sizes], float]:
    return lambda sizes: above.value(sizes) / below.value(sizes)


def _times(factor: Callable[[Sizes], float], power: int) -> Change:
    return lambda array, sizes: array * float(factor(sizes)) ** power


def _sliced(kept: slice) -> Change:
    return lambda array, _: array[kept] if array.ndim else array


def _first_zeroed(array: Array, _: Sizes) -> Array:
    return np.concatenate([0 * array[:1], array[1:]]) if array.ndim else array


def _on_symbol(symbol: Term, change: Change) -> Callable[[Case], Case]:
    return lambda case: case.with_arrays({symbol: change(case.arrays[symbol], case.sizes)})


def _on_part(place: int, change: Change) -> Callable[[list[Array], Sizes], list[Array]]:
    return lambda parts, sizes: [np.asarray(change(a, sizes)) if k == place else a for k, a in enumerate(parts)]
