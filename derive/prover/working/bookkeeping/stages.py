"""All the stages, in the order in which a person would take them."""

from functools import partial

from derive.prover.working.bookkeeping import expanding, squares
from derive.prover.working.bookkeeping.collecting import LIGHT
from derive.prover.working.bookkeeping.opening import Stage, flat
from derive.prover.working.bookkeeping.values import Values
from derive.terms import Term

STAGES: tuple[Stage, ...] = (
    *LIGHT,
    *(expanding.unbracket, expanding.scale_out, expanding.factor_by_factor, expanding.blocks, expanding.linear),
    *(squares.square_about, expanding.turn_bracket, expanding.transpose, squares.square),
    *(expanding.write_power, expanding.multiply_out, partial(expanding.factor_by_factor, splits_squares=True)),
)


def opened(term: Term, values: Values) -> Term:
    """With no bracket left."""
    return flat(term, values, STAGES)


def collected(term: Term, values: Values) -> Term:
    return flat(term, values, LIGHT)
