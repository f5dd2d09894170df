"""Exponentials and logarithms of numbers in three words."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated, reciprocal

LOG_TWO = (0.6931471805599453, 2.3190468138462996e-17, 5.707708438416212e-34)
TABLE_STEPS = 1024  # In a unit interval.


def fraction_words(value: Fraction) -> list[float]:
    words = []
    for _ in range(3):
        words.append(float(value))
        value -= Fraction(words[-1])
    return words


def series_expm1(x: Words, bound: float) -> Words:
    """eˣ − 1 for |x| ≤ bound, by Taylor's series. Late terms are small, and need fewer words."""
    total = list[Array]()
    for k in range(40, 0, -1):
        share = bound ** (k - 1) / math.factorial(k)
        if count := sum(share > 2.0**-bits for bits in (50, 102, 156)):
            words = fraction_words(Fraction(1, math.factorial(k)))[:count]
            total = entrywise_product(add_up([*(np.full_like(x[0], word) for word in words), *total], count), x, count)
    return total


@cache
def expm1_table() -> Words:
    return series_expm1([np.arange(-TABLE_STEPS // 2, TABLE_STEPS // 2 + 1) / TABLE_STEPS], 0.5)


def small_expm1(x: Words) -> Words:
    """eˣ − 1 for |x| ≤ ½. It is A + R + AR, with A from the nearest point of a table and R from what is left."""
    steps = np.rint(x[0] * TABLE_STEPS)
    near = [word.take(steps.astype(np.intp) + TABLE_STEPS // 2, mode="clip") for word in expm1_table()]
    rest = series_expm1(add_up([x[0] - steps / TABLE_STEPS, *x[1:]]), 0.5 / TABLE_STEPS)
    return add_up([*near, *rest, *entrywise_product(near, rest)])


def exp_words(x: Words, less: float = 0.0) -> Words:
    """eˣ − less, from eˣ = 2ᵏeʳ."""
    x = [np.clip(x[0], -800, 800), *(word * (np.abs(x[0]) < 800) for word in x[1:])]
    k = np.rint(x[0] / LOG_TWO[0])
    growth = small_expm1(add_up([x[0], *entrywise_product([-k], list(LOG_TWO)), *x[1:]], 4)[:3])
    one, *growth = (np.ldexp(word, k.astype(np.int32)) for word in (np.ones_like(k), *growth))
    return add_up([one, np.full_like(k, -less), *growth])


def log_words(x: Words, more: float = 0.0) -> Words:
    """log(more + x), from more + x = 2ᵏ(1 + u). For y near log(1 + u), the rest is log(1 + d) with a tiny d."""
    start = np.full_like(x[0], more)
    k = np.frexp(add_up([start, *x])[0] * 0.5**0.5)[1]
    u = add_up([np.ldexp(start, -k), -np.ones_like(start), *(np.ldexp(word, -k) for word in x)])
    y = np.log1p(u[0])
    growth = small_expm1([y])
    d = entrywise_product(add_up([*u, *negated(growth)]), reciprocal(add_up([np.ones_like(y), *growth])))
    return add_up([*entrywise_product([k.astype(float)], list(LOG_TWO)), y, *d, -d[0] * d[0] / 2])
