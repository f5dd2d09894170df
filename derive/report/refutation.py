"""A counterexample, told in words."""

from collections.abc import Mapping, Sequence

from derive.exact import Value
from derive.report.account import Account
from derive.report.symbols import fixed_symbols, symbols_of
from derive.report.text import Prose, Text, assignments, exact_value, listed, paragraph
from derive.terms import Op, Statement, Term
from derive.terms.binding import size_names

# The evaluator's labels for what differs, and the words that lead into each value.
_OUTCOMES = {
    ("left side", "right side"): ("Then the left side is ", ", but the right side is "),
    ("the claimed point", "objective there", "a better point", "objective at the better point"): (
        "Then the formula gives ",
        ", where the objective is ",
        ". But ",
        " does better: there it is ",
    ),
}


def counterexample(account: Account, facts: Sequence[Statement]) -> Prose:
    """The values at which a claim fails, for its own symbols and those of `facts`, and what differs there."""
    if account.counterexample is None or not account.claims:
        return [paragraph(account.reason)]
    found, claim = account.counterexample, account.claims[0]
    shown = [symbol for symbol in fixed_symbols(claim.sides, facts) if symbol.data in found]
    every = [symbol for symbol in symbols_of(_sides([claim, *account.given])) if symbol.data in found]
    nodes = (node for side in _sides([claim, *facts]) for node in side.walk())
    written = {name for node in nodes if node.op is Op.SIZE for name in node.data.names}
    # A size is seen from the shapes, unless a formula has it as a number.
    hidden = {symbol.data for symbol in every if symbol not in shown} | (set(size_names(every)) - written)
    values = {name: value for name, value in found.items() if name not in hidden}
    outcomes, lead, sizes = account.sides, "For a counterexample, take", size_names(shown)
    if sizes and all(found.get(size) == 1 for size in sizes):
        values, outcomes = ({k: _as_number(v) for k, v in group.items()} for group in (values, outcomes))
        lead = "It already fails for single numbers. Take"
    start: Prose = [paragraph(lead), assignments(values)] if values else []
    return start + ([paragraph(*_outcome(outcomes), ".")] if outcomes else [])


def _sides(statements: Sequence[Statement]) -> list[Term]:
    return [side for statement in statements for side in statement.sides]


def _outcome(values: Mapping[str, Value]) -> Text:
    if leads := _OUTCOMES.get(tuple(values)):
        return tuple(part for pair in zip(leads, map(exact_value, values.values()), strict=True) for part in pair)
    return ("Then ", *listed((_label(label), exact_value(value)) for label, value in values.items()))


def _label(label: str) -> str:
    return f"{label} is " if label.startswith(("a ", "the ")) else f"the {label} is "


def _as_number(value: Value) -> Value:
    return _as_number(value[0]) if isinstance(value, list) and len(value) == 1 else value
