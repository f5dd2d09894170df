"""Cases that follow the recipes and meet a contract's hypotheses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from derive import operators as ops
from derive.audit.case import Case, Sizes, array_shape
from derive.audit.dice import Dice, rolls
from derive.audit.exact_answer import ExactAnswer, NoOptimum
from derive.audit.forms import DIAGONAL, FORMS
from derive.audit.kinds import (
    BADLY_SCALED,
    DESIGNS,
    INTEGERS,
    TALL,
    TIES,
    TIMESTAMPS,
    WIDE,
    Table,
    decimals,
    eighths,
    whole,
)
from derive.audit.recipes import Recipe, recipes
from derive.audit.roles import Roles
from derive.audit.thoroughness import Thoroughness
from derive.exact import witness
from derive.exact.evaluating.inspection import both_ways, symbols_in, uses
from derive.terms import Op, Relation, Size, Statement, Term
from derive.terms.binding import resize
from numeric.reference.rational import rounded

# 1 is no ordinary value, since λ, λ², √λ and 1/λ all agree there.
ORDINARY = (2.0, 3.0, 7.0, 0.3, 0.7, 0.05)
FRACTIONS = (0.5, 0.25, 0.75)
SLIGHT = (2.0, 0.0, 0.0, 1e-12, 1e-8, 1e-4)
MOST_REDRAWS = 8
ATTEMPTS, TAME = 8, 4  # From that attempt on, data are tamer.


class Drawer:
    def __init__(self, layout: Roles, effort: Thoroughness) -> None:
        self.layout, self.contract, self.recipes = layout, layout.contract, recipes(layout, effort)

    def cases(self, kind: str) -> list[Case]:
        numbers = [number for number, recipe in enumerate(self.recipes) if kind == recipe.kind]
        return [case for case in rolls(self._draw, numbers) if case]

    def solved(self) -> list[tuple[Case, ExactAnswer | None]]:
        """Chance may seldom give an optimum, as with bounds that must not cross. Those recipes are then drawn again."""
        found: list[tuple[Case, ExactAnswer | None]] = []
        pending = list(range(len(self.recipes)))
        for redraws in range(MOST_REDRAWS):
            drawn = rolls(lambda number, dice: (number, self._draw(number, dice)), pending)
            solved = {k: (case, self.contract.truth_at(case.data, case.kind)) for k, case in drawn if case}
            lacking = NoOptimum | None if self.contract.takes_labels else NoOptimum  # Odd labels may leave no verdict.
            without = [k for k, (_, truth) in solved.items() if isinstance(truth, lacking)]
            found += [pair for k, pair in solved.items() if not (redraws and k in without)]
            pending = [k + len(self.recipes) for k in without]
            if 2 * len(pending) < len(self.recipes):
                break
        return found

    def _draw(self, number: int, dice: Dice) -> Case | None:
        """Equations that chance cannot meet are left to the exact evaluator's witness."""
        recipe = self.recipes[number % len(self.recipes)]
        reshaped = recipe.symbol if recipe.kind in FORMS else None
        for attempt in range(ATTEMPTS):
            if not (sizes := self._sizes(recipe, dice)):
                return None
            draw = self._large_arrays if recipe.sizes else self._arrays
            case = Case(recipe.kind, sizes, draw(recipe, sizes, dice, attempt), reshaped)
            case = self._planted(case, dice) if number >= len(self.recipes) else case
            if not (broken := case.data.broken(self.layout.to_test(case.kind))):
                return case
            is_equation = any(fact.relation is Relation.EQUAL and not uses(fact.sides, ops.rank) for fact in broken)
            if is_equation and recipe.sizes:
                return None
            if (is_equation or (attempt == ATTEMPTS - 1 and case.kind == TALL)) and (
                met := self._witnessed(case, broken)
            ):
                return replace(met, reshaped=None)
        return None

    def _planted(self, case: Case, dice: Dice) -> Case:
        """Data that are one side of a constraint get the value of the other side at a positive point."""
        point = {u: dice.array((1.0, 0.5, 2.0), *array_shape(u, case.sizes)) for u in self.contract.results}
        sides = (pair for equation in self.contract.equations for pair in both_ways(equation))
        pairs = [(side, other) for side, other in sides if side in case.arrays and not symbols_in([other], Op.UNIT)]
        values = ((side, rounded(case.with_arrays(point).data.value(other))) for side, other in pairs)
        return case.with_arrays({side: value.reshape(case.arrays[side].shape) for side, value in values})

    def _sizes(self, recipe: Recipe, dice: Dice) -> Sizes | None:
        layout = self.layout
        if recipe.sizes:
            return recipe.sizes
        # In another form, equal sizes or a size of 1 could let broadcasting succeed by accident.
        least = 2 if recipe.kind in FORMS else 1
        for attempt in range(200):
            sizes = {}
            if attempt < 100 and (recipe.design == WIDE or layout.is_constraint):
                p = dice.one_of(range(2, 7))
                sizes = layout.sized(dice.one_of(range(1, p)), p)
            elif attempt < 100:
                p = dice.one_of(range(1 if recipe.kind == TALL else 2, 5))
                sizes = layout.sized(
                    p + dice.one_of([0, 1, 2, 2, 3, 3, 4, 5, 7, 12, 30][2 * (recipe.kind != TALL) :]), p
                )
            sizes |= {name: dice.one_of(range(least, 4 + attempt // 20)) for name in layout.names if name not in sizes}
            if recipe.is_square and recipe.symbol:
                rows, cols = recipe.symbol.shape
                order = min(rows.value(sizes), cols.value(sizes)) + 1
                sizes |= dict.fromkeys([*rows.names, *cols.names], order)
            if layout.allows(sizes):
                return sizes or {"": 1}
        return None

    def _arrays(self, recipe: Recipe, sizes: Sizes, dice: Dice, attempt: int) -> dict[Term, Table]:
        layout, kind, is_slight = self.layout, recipe.kind, recipe.is_slight and attempt < TAME
        is_fortran = dice.chance(0.5)
        unit = dice.one_of(_units(self.contract.widest_unit)) if kind == BADLY_SCALED else 1
        vector_unit = unit ** dice.one_of([1, 0])  # so that the answer is huge or tiny too
        arrays = {s: self._numbers(s, (), dice, attempt, is_slight) for s in layout.structures if s.is_scalar}
        arrays = {s: a * unit ** dice.one_of([0, 2]) for s, a in arrays.items()}
        spare = self.contract.has_mean and recipe.design == TIMESTAMPS  # for its column of ones, which is left out
        design = DESIGNS[recipe.design](dice, layout.samples.value(sizes), layout.features.value(sizes) + spare)
        design = design[:, spare:]
        for symbol, structure in layout.structures.items():
            if not (shape := array_shape(symbol, sizes)):
                continue
            if symbol in layout.levels and (symbol != layout.design or attempt):
                arrays[symbol] = self._labels(symbol, shape, dice)
                continue
            if self.contract.takes_labels and layout.is_target(symbol) and dice.chance(0.6):
                arrays[symbol] = _classes(shape, dice).astype(design.dtype)
                continue
            if kind == DIAGONAL and symbol == recipe.symbol:
                array = np.diag(dice.array(ORDINARY + (0.0,) * (structure != "definite"), shape[0]))
            elif structure or (attempt >= TAME and symbol.shape.is_square):
                array = _square(structure or "definite", design if symbol == layout.design else None, shape[0], dice)
            elif symbol == layout.design:
                array = design.T if layout.is_turned else design
            elif self._is_made_positive(symbol, shape, attempt):
                array = self._numbers(symbol, shape, dice, attempt, is_slight)
            elif recipe.is_close and layout.design and symbol.shape.rows == layout.samples != layout.features:
                noise = dice.one_of([0, 1e-3, 1e-6])
                array = design @ dice.array(whole(3), design.shape[1], *shape[1:]) + noise * decimals(dice, *shape)
            else:
                array = dice.array(whole(3), *shape) if kind in (INTEGERS, TIES) else decimals(dice, *shape)
                array = array * 10**4 if kind == INTEGERS else array * (1e-6 if is_slight and len(shape) == 2 else 1.0)
                array = array.astype(design.dtype)
            arrays[symbol] = array * (vector_unit if len(shape) == 1 else unit)
        if recipe.symbol and recipe.change and not (recipe.is_square and len(set(arrays[recipe.symbol].shape)) > 1):
            arrays[recipe.symbol] = recipe.change(np.asarray(arrays[recipe.symbol]))
        return {symbol: np.asarray(array, order="F" if is_fortran else "C") for symbol, array in arrays.items()}

    def _labels(self, symbol: Term, shape: tuple[int, ...], dice: Dice) -> Table:
        """Half of the time they are whole, as labels and counts are."""
        levels = self.layout.levels[symbol]
        whole_levels = [level for level in levels if level.is_integer()]
        return dice.array(whole_levels if len(whole_levels) > 1 and dice.chance(0.5) else levels, *shape)

    def _is_made_positive(self, symbol: Term, shape: tuple[int, ...], attempt: int) -> bool:
        """A vector in an inequality is so at every other attempt, and at the first if the bound is its own."""
        return len(shape) == 1 and symbol in self.layout.bounded and attempt % 2 != (symbol in self.layout.penalties)

    def _numbers(self, symbol: Term, shape: tuple[int, ...], dice: Dice, attempt: int, is_slight: bool) -> Table:
        numbers = dice.array(FRACTIONS if attempt >= ATTEMPTS - 2 else SLIGHT if is_slight else ORDINARY, *shape)
        is_negative = attempt in (2, 5) if symbol in self.layout.bounded else dice.chance(0.3)
        return -numbers if is_negative else numbers

    def _large_arrays(self, recipe: Recipe, sizes: Sizes, dice: Dice, attempt: int) -> dict[Term, Table]:
        """Well conditioned, so that size is all that is tested."""
        layout, dice, arrays = self.layout, dice.in_bulk(), {}
        design = eighths(dice, layout.samples.value(sizes), layout.features.value(sizes))
        for symbol, structure in layout.structures.items():
            shape = array_shape(symbol, sizes)
            if symbol in layout.levels:
                array = self._labels(symbol, shape, dice)
            elif not shape or self._is_made_positive(symbol, shape, attempt):
                array = dice.array(FRACTIONS if attempt > 1 else (2.0, 3.0, 0.5), *shape)
            elif symbol.shape.is_square:
                tie = dice.array([0.125, -0.125], shape[0]) * (structure != "diagonal")
                array = np.diag(dice.array([1.0, 2.0, 4.0], shape[0])) + np.outer(tie, tie)
            elif symbol == layout.design:
                array = design.T if layout.is_turned else design
            elif layout.design and shape == design.shape[:1] and attempt < 2:
                # The coefficients drift down the rows, so that no part of them gives the answer of the whole.
                drift = np.round(np.linspace(0, 16, len(design))) / 8
                array = drift * (design @ dice.array([0.5, -0.5], design.shape[1])) + eighths(dice, *shape) / 4
            else:
                array = eighths(dice, *shape)
            arrays[symbol] = np.asarray(array * recipe.unit)
        return arrays

    def _witnessed(self, case: Case, broken: Sequence[Statement]) -> Case | None:
        """The case with the symbols of those hypotheses replaced by an exact example, rounded."""
        facts = list(broken)
        for _ in self.contract.hypotheses:
            tied = set(symbols_in(side for fact in facts for side in fact.sides))
            facts = [fact for fact in self.contract.hypotheses if not tied.isdisjoint(symbols_in(fact.sides))]
        fixed = {name: Size.of(size) for name, size in case.sizes.items()}
        found = witness([fact.map(lambda side: resize(side, fixed)) for fact in facts])
        try:
            values = {s: np.array(found.values[s.data], dtype=float) for s in tied} if found else {}
        except ValueError:  # An irrational value comes as text.
            return None
        return (
            case.with_arrays({s: v.reshape(array_shape(s, case.sizes)) for s, v in values.items()}) if values else None
        )


def _classes(shape: tuple[int, ...], dice: Dice) -> Table:
    """What a target is in practice, though no fact says so: labels, counts, or rows with a single 1."""
    if len(shape) == 2:
        return np.eye(shape[1])[dice.array(range(shape[1]), shape[0])]
    return dice.array(dice.one_of([(1, -1), (1, 0), (1, 0, 2, 3, 7)]), *shape)


def _units(widest: int) -> list[float]:
    return [10.0 ** (sign * exponent) for exponent in range(4, widest + 1) for sign in (1, -1)]


def _square(structure: str, design: Table | None, order: int, dice: Dice) -> Table:
    """A matrix of that structure. If it is the one to be made hard, it takes its columns' lengths from the design."""
    if structure == "diagonal":
        return np.diag(dice.array(ORDINARY, order))
    is_singular, is_indefinite = (structure == name and dice.chance(0.35) for name in ("semidefinite", "symmetric"))
    factor = dice.array(whole(3), order - is_singular, order)
    square = factor + factor.T if is_indefinite else factor.T @ factor
    square += np.diag(dice.array([1, 2, 3], order)) if structure != "semidefinite" else 0
    if design is None or design.dtype.kind == "i":
        return square.astype(float if design is None else design.dtype) * (1 if design is None else 10**4)
    units = np.ldexp(1.0, np.frexp(np.abs(design).max(axis=0))[1] // 2)
    return square * np.outer(units, units)
