"""The numbers of a worked example, as they are shown."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from derive.derivation.step import Step
from derive.exact import Value, Values, evaluate
from derive.lessons.friendly import entries, floating
from derive.lessons.model import Block
from derive.report.counterexample import rows_of
from derive.report.passages import definitions
from derive.report.symbols import definition, names_in, symbols_of
from derive.report.text import Display, Math, Prose, formula, has_value
from derive.terms import InputError, Op, Statement, Term, build

_PLAIN, _LONG, _NEGLIGIBLE = 10**4, 10**12, 1e-13


class Example(NamedTuple):
    blocks: list[Block]
    agrees: bool = True  # whether the code returned the exact answer


class Sheet:
    """Shows terms with their values. Each defined name is written out the first time that one of them needs it."""

    def __init__(self, steps: Sequence[Step], shown: Collection[Term], facts: Sequence[Statement] = ()) -> None:
        """`shown` has the symbols whose values the reader sees."""
        self.steps, self.shown, self.facts = steps, set(shown), facts
        self.met: set[Term] = set()

    def valued(self, terms: Sequence[Term], values: Values) -> Prose:
        new = [name for name in reversed(names_in(terms)) if name not in self.met]
        # A name that depends on noise has no one value.
        ready = [name for name in new if name not in terms and set(symbols_of([name])) <= self.shown]
        formulas = {}
        for term in dict.fromkeys([*ready, *terms]):
            with suppress(InputError):
                written = formula(definition(term) if term in new else term)
                formulas[term] = _stated(written, evaluate(term, values, self.facts))
        calls = [term for term in formulas if term.op is Op.NAMED and term not in self.met and len(term.args) > 1]
        self.met.update(new, calls)
        rest = definitions([*calls, *(name for name in new if name not in formulas)], self.steps)
        return [Display(tuple(formulas.values())), *rest] if formulas else []


def assigned(values: Values) -> Display:
    return Display(tuple(_stated(formula(build.symbol(name)), value) for name, value in values.items()))


def _stated(name: Math, value: Value) -> Math:
    """An array with an irrational entry is in decimals throughout, after one ≈."""
    value = readable(value)
    if not isinstance(value, list) or not any(str(entry).startswith("≈") for entry in entries(value)):
        return has_value(name, value)
    rows = [
        [np.format_float_positional(x, 6, fractional=False, trim="-") for x in row] for row in rows_of(floating(value))
    ]
    body, spoken = r" \\ ".join(map(" & ".join, rows)), "; ".join(map(", ".join, rows)).replace("-", "−")
    return Math(rf"{name.latex} \approx \begin{{bmatrix}} {body} \end{{bmatrix}}", f"{name.text} ≈ [{spoken}]")


def is_computed(term: Term) -> bool:
    return is_computed(term.args[0]) if term.op in (Op.TRANSPOSE, Op.NEG) else bool(term.args and symbols_of([term]))


def plainest(number: Fraction) -> Fraction:
    """The simple fraction that a long one stands for, if there is one."""
    simple = number.limit_denominator(_PLAIN)
    return simple if number.denominator > _LONG and abs(simple - number) < _NEGLIGIBLE else number


def readable(value: Value) -> Value:
    """A long fraction stands for an irrational number, and is shown to six digits as the evaluator shows those."""
    if isinstance(value, list):
        return list(map(readable, value))
    if isinstance(value, Fraction) and value.denominator > _LONG:
        return "≈ 0" if abs(value) < _NEGLIGIBLE else f"≈ {float(value):.6g}"
    return value
