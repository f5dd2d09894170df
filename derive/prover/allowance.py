"""Each search has a budget. A claim may need many searches, for its links and its readings, and they share one more."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from derive.exact import Trials, refute
from derive.terms import Statement

FOR_A_CLAIM, FOR_REPAIRS = 330_000, 150_000
_PER_PART = 25


@dataclass
class Allowance:
    left: float = inf  # a unit takes about ten microseconds


def try_out(
    claim: Statement,
    facts: Sequence[Statement],
    trials: int,
    allowance: Allowance,
    *,
    shrink: bool = True,
    enough: int | None = None,
) -> Trials:
    """Exact trials. The charge also covers what goes with them uncounted, which grows with the size of the claim."""
    made = refute(claim, facts, trials, shrink=shrink, enough=enough)
    allowance.left -= made.work + _PER_PART * sum(1 for each in (claim, *facts) for _ in each.walk())
    return made
