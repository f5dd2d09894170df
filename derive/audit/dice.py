"""Hypothesis makes each choice of a case, and shrinks the choices of one that fails.

Its own generator favours zeros in the first examples, and mixes in constants from whatever source is loaded. A verdict
must be the same everywhere, so its fuzzing entry is fed seeded bytes instead.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from math import prod
from random import Random
from typing import Any, TypeVar
from unittest import SkipTest

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, currently_in_test_context, given, seed, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase
from hypothesis.errors import Flaky, Unsatisfiable
from numpy.typing import NDArray

Made = TypeVar("Made")
Found = TypeVar("Found")
MOST_BYTES, MOST_CALLS = 8192, 600
MOST_CHOICES = 150  # in one array; a larger one grows from a drawn seed


class Dice:
    """Options are listed from the simplest, which is where shrinking leads."""

    def __init__(self, indices: Callable[[int, int], Sequence[int] | NDArray[Any]]) -> None:
        self.indices = indices  # (k, many) gives that many numbers below k

    def one_of(self, options: Sequence[Made]) -> Made:
        return options[self.indices(len(options), 1)[0]]

    def chance(self, probability: float) -> bool:
        return self.one_of(range(32)) >= 32 * (1 - probability)

    def array(self, options: Sequence[Any], *shape: int) -> NDArray[Any]:
        dice = self.in_bulk() if prod(shape) > MOST_CHOICES else self
        indices = np.asarray(dice.indices(len(options), prod(shape)), dtype=int)
        return np.asarray(options)[indices].reshape(shape)

    def in_bulk(self) -> "Dice":
        """For more choices than Hypothesis can hold."""
        rng = np.random.default_rng(self.one_of(range(256)))
        return Dice(lambda k, many: rng.integers(k, size=many))


def rolls(make: Callable[[int, Dice], Made], numbers: Iterable[int]) -> list[Made]:
    """What `make` gives for each number, with the choices that belong to it. One that needs too many is left out."""
    made: list[Made] = []
    fuzz = _as_test(_strategy(lambda dice: make(number, dice)), made.append).hypothesis.fuzz_one_input
    for number in numbers:
        fuzz(Random(number).randbytes(MOST_BYTES))
    return made


class _CaseFailed(Exception):
    """Tells Hypothesis that the choices are worth keeping."""


class _Enough(BaseException):
    """Ends the shrinking, which Hypothesis would bound only by the clock."""


def least(make: Callable[[Dice], Made], failure: Callable[[Made], Found | None]) -> Found | None:
    """The failure with the simplest choices, found by shrinking from the last option of each.

    Each choice must be among a power of 2 of options, so that bytes of all ones pick the last.
    """
    found, calls = None, count()

    def counted(dice: Dice) -> Made:
        if next(calls) > MOST_CALLS:
            raise _Enough
        return make(dice)

    def check(made: Made) -> None:
        nonlocal found
        if (latest := failure(made)) is not None:
            found = latest
            raise _CaseFailed

    test = _as_test(_strategy(counted), check)
    with suppress(_CaseFailed):
        test.hypothesis.fuzz_one_input(b"\xff" * MOST_BYTES)
    with suppress(
        _CaseFailed, _Enough, Flaky, SkipTest, Unsatisfiable
    ):  # The last two: --hypothesis-seed hides the database.
        test()  # It finds the failure in its database.
    return found


@st.composite
def _strategy(draw: st.DrawFn, make: Callable[[Dice], Any]) -> Any:
    def indices(k: int, many: int) -> list[int]:
        one = st.integers(0, k - 1)
        return [draw(one) for _ in range(many)]

    return make(Dice(indices))


def _as_test(strategy: st.SearchStrategy[Made], body: Callable[[Made], None]) -> Any:
    def test(made: Made) -> None:
        body(made)

    if currently_in_test_context():  # Hypothesis refuses to make a test in a thread that is running one.
        with ThreadPoolExecutor(1) as elsewhere:
            drawing = elsewhere.submit(given, strategy).result()
    else:
        drawing = given(strategy)
    # All is stated, so that the caller's profile has no say.
    return settings(
        backend="hypothesis",
        database=InMemoryExampleDatabase(),
        deadline=None,
        derandomize=False,
        max_examples=100,
        phases=[Phase.reuse, Phase.shrink],
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )(seed(0)(drawing(test)))
