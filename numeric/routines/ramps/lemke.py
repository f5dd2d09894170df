"""Lemke's method in whole numbers, for small problems. It has no tolerances, so no scale can mislead it."""

import math
import random
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from numeric.routines.checks import ConvergenceError
from numeric.routines.ramps.face import UNCONFIRMED

MOST_EXACT_WORK = 10**9  # In products of 64-bit words. That is some seconds.
Limits = list[tuple[Any, Any]]  # For each variable. None is no limit.


class Complementary(NamedTuple):
    x: Any
    is_ray: bool  # Then there is no solution, and x is the direction that proves it.


class WholeTableau:
    """Row i says that row[-1]·basic[i] + Σ row[j]·others[j] = row[-2]. At first that is w − Mx − cover·t = q.

    The variables are numbered: w, then x, then t. A random cover keeps ties away.
    """

    def __init__(self, square: Any, offsets: Any) -> None:
        self.size, self.work, draw = len(offsets), 0, random.Random(0)
        self.basic, self.others = list(range(self.size)), list(range(self.size, 2 * self.size + 1))
        self.rows = []
        for line, offset in zip(square, offsets, strict=True):
            unit = math.lcm(offset.denominator, *(entry.denominator for entry in line))
            cover = draw.randrange(2**40, 2**41)
            self.rows.append([*(-int(entry * unit) for entry in line), -cover, int(offset * unit), unit])

    def exchange(self, place: int, column: int) -> int:
        """Gives the variable that leaves the basis."""
        line = self.rows[place] = [entry if self.rows[place][column] > 0 else -entry for entry in self.rows[place]]
        pivot, line[column], line[-1] = line[column], line[-1], 0
        for k, row in enumerate(self.rows):
            if k != place and (factor := row[column]):
                row[column] = 0
                row = [pivot * mine - factor * other for mine, other in zip(row, line, strict=True)]
                common = math.gcd(*row)
                self.rows[k] = [entry // common for entry in row]
                self.work += len(row) * (10 + (pivot.bit_length() + factor.bit_length()) // 64) ** 2
        line[-1] = pivot
        if self.work > MOST_EXACT_WORK:
            raise ConvergenceError(UNCONFIRMED)
        self.basic[place], self.others[column] = self.others[column], self.basic[place]
        return self.others[column]

    def ratio(self, place: int, column: int) -> tuple[Fraction, bool]:
        """At a tie, t leaves first."""
        return Fraction(self.rows[place][-2], abs(self.rows[place][column])), self.basic[place] != 2 * self.size

    def x_part(self, column: int) -> Any:
        values = np.full(2 * self.size + 1, Fraction(0))
        values[self.basic] = [Fraction(row[column], row[-1]) for row in self.rows]
        return values[self.size : -1]

    def solution(self) -> Complementary:
        """x ≥ 0 with w = Mx + q ≥ 0 and xᵀw = 0, for a semidefinite M. The complement of what has left enters."""
        size, column, blocking = self.size, self.size, [k for k, row in enumerate(self.rows) if row[-2] < 0]
        while blocking:
            left = self.exchange(min(blocking, key=lambda k: self.ratio(k, column)), column)
            if left == 2 * size:
                break
            column = self.others.index(entering := (left + size) % (2 * size))
            if not (blocking := [k for k, row in enumerate(self.rows) if row[column] > 0]):
                ray = -self.x_part(column)
                ray[np.arange(size) == entering - size] = Fraction(1)
                return Complementary(ray, True)
        return Complementary(self.x_part(-2), False)


def complementary_within(square: Any, offsets: Any, limits: Limits) -> Complementary:
    """x at which each entry of Mx + q is 0, or is positive at a lower limit, or is negative at an upper.

    A variable is a move up from its lower limit, or down from its upper, or both from 0. A second limit has a price.
    """
    origin = np.array([next((end for end in ends if end is not None), Fraction(0)) for ends in limits])
    moves = [(k, 1) for k, (low, high) in enumerate(limits) if low is not None or high is None]
    moves += [(k, -1) for k, (low, _) in enumerate(limits) if low is None]
    places, signs = [k for k, _ in moves], np.array([sign for _, sign in moves], object)
    boxed, count = [j for j, k in enumerate(places) if None not in limits[k]], len(moves)
    whole, prices = np.zeros((count + len(boxed),) * 2, object), count + np.arange(len(boxed))
    whole[:count, :count] = square[np.ix_(places, places)] * np.outer(signs, signs)
    whole[boxed, prices], whole[prices, boxed] = 1, -1
    widths = [limits[places[j]][1] - limits[places[j]][0] for j in boxed]
    starts = offsets + square[:, origin != 0] @ origin[origin != 0]
    found = WholeTableau(whole, [*(signs * starts[places]), *widths]).solution()
    x = 0 * origin if found.is_ray else origin
    np.add.at(x, places, signs * found.x[:count])
    return Complementary(x, found.is_ray)
