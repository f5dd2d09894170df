"""Functions of numbers in three words, against ball arithmetic."""

import numpy as np
import pytest
from flint import arb, ctx

from numeric.routines.unrounded import UNROUNDED_PI, unrounded


def balls(value):
    return [sum(map(arb, words)) for words in np.reshape(value.words, (len(value.words), -1)).T.tolist()]


@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p"])
def test_a_function_keeps_140_bits(rng, name):
    sizes = np.concatenate([10 ** rng.uniform(-30, 2.7, 60), 3 + 3 * rng.uniform(-1, 1, 30) ** 9])
    signs = rng.choice([-1, 1], len(sizes)) if name.startswith("exp") else 1
    x = unrounded(signs * sizes) / 3
    with ctx.workprec(400):
        for found, given in zip(balls(getattr(np, name)(x)), balls(x), strict=True):
            assert abs(found / getattr(given, name)() - 1) < 2.0**-140


def test_pi():
    with ctx.workprec(400):
        assert abs(balls(UNROUNDED_PI)[0] - arb.pi()) < 2.0**-155
