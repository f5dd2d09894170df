"""Exponentials and logarithms of numbers in three words."""

import math
from fractions import Fraction

import numpy as np

from numeric.routines.primitives.arrays import Array
from numeric.routines.primitives.multiword import Words, add_up, entrywise_product, negated, reciprocal

LOG_TWO = (0.6931471805599453, 2.3190468138462996e-17, 5.707708438416212e-34)
HALVINGS, TAYLOR_TERMS = 5, 17  # At |r| ≤ 2⁻⁶ the next term is 2⁻¹⁵⁴ of the first.


def fraction_words(value: Fraction) -> list[float]:
    words = []
    for _ in range(3):
        words.append(float(value))
        value -= Fraction(words[-1])
    return words


def small_expm1(x: Words) -> Words:
    """eˣ − 1 for |x| ≤ ½: Taylor's series at x/2ᵏ, and then e²ʳ − 1 = (eʳ − 1)(eʳ − 1 + 2)."""
    r, total = [np.ldexp(word, -HALVINGS) for word in x], list[Array]()
    for k in range(TAYLOR_TERMS, 0, -1):
        count = 1 if k > 12 else 2 if k > 6 else 3  # Late terms are small, and need fewer words.
        coefficient = [np.full_like(x[0], word) for word in fraction_words(Fraction(1, math.factorial(k)))[:count]]
        total = entrywise_product(add_up([*coefficient, *total], count), r, count)
    for _ in range(HALVINGS):
        total = entrywise_product(add_up([np.full_like(x[0], 2), *total]), total)
    return total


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
