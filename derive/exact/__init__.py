"""Exact evaluation, counterexamples and witnesses. It shares no logic with the prover.

Every search is seeded, and every budget counts work, so a result is the same on every machine.
"""

from derive.exact.evaluation import evaluate, holds
from derive.exact.refuting.refutation import Counterexample, Trials, refute
from derive.exact.refuting.sieve import sieve
from derive.exact.values import Value, Values
from derive.exact.witnesses import Witness, small_witness, witness

__all__ = [
    "Counterexample",
    "Trials",
    "Value",
    "Values",
    "Witness",
    "evaluate",
    "holds",
    "refute",
    "sieve",
    "small_witness",
    "witness",
]
