"""Indices, places and conditions, in subscripts and in the limits of a sum."""

from collections.abc import Sequence
from typing import Protocol

from derive.operators.conditions import Condition, conditions_in
from derive.terms import Op, Size, Term, build
from derive.terms.binding import free_symbols
from derive.terms.entrywise import spare_indices
from derive.terms.places import is_place


class Speller(Protocol):
    """What is asked of a printer."""

    def sign(self, text: str) -> str: ...
    def name(self, name: str) -> str: ...
    def size(self, size: Size) -> str: ...


def label(*units: Term) -> str:
    parts = [str(unit.data).replace("−", "-") for unit in units]
    return ("," if any(is_place(unit) and part[1:] for unit, part in zip(units, parts, strict=True)) else "").join(
        parts
    )


def shown(printer: Speller, unit: Term, step: int = 0) -> str:
    if is_place(unit):
        return printer.size(unit.data + step).replace(" ", "")
    return printer.name(unit.data) + {0: "", 1: "+1", -1: printer.sign("-") + "1"}[step]


def listed(printer: Speller, found: Sequence[Condition]) -> str:
    """Each with an index first, and of two the earlier letter."""
    turned = (min(each, each.mirrored, key=lambda way: (is_place(way.left), str(way.left.data))) for each in found)
    return ", ".join(
        f"{shown(printer, left)} {printer.sign(sign)} {shown(printer, right)}" for left, sign, right in turned
    )


def limits(printer: Speller, unit: Term, factor: Term, body: Term) -> tuple[str, Term] | None:
    """The scripts of a sum that holds these conditions, and its body; None if one is about other indices."""
    first, last, others = "1", printer.size(unit.shape.rows), list[Condition]()
    # Only an array in the body tells the length, once the upper limit does not.
    is_implied = any(node.op in (Op.ENTRY, Op.ROW) and node.args[1] == unit for node in body.walk())
    for condition in conditions_in(factor):
        left, sign, right = condition if condition.left == unit else condition.mirrored
        if left != unit or sign == "=":
            return None
        if sign in ">≥" and first == "1":
            first = shown(printer, right, int(sign == ">"))
        elif sign in "<≤" and is_implied and (is_place(right) or right.data in ("i", "j")):
            last, is_implied = shown(printer, right, -(sign == "<")), False
        else:
            others.append(condition)
    below = ", ".join(filter(None, [f"{shown(printer, unit)}={first}", listed(printer, others)]))
    return f"_{{{below}}}^{{{last}}}", body


def typical_entry(vector: Term) -> tuple[Term, Term] | None:
    """f(i) and i, of the vector Σ f(i)eᵢ or of a symbol."""
    match vector:
        case Term(Op.SUM, [Term(Op.MUL, [entry, unit]), index]) if unit == index and index in free_symbols(entry):
            return (entry, index) if entry.is_scalar and index.data in (*"ijkl",) else None
        case Term(Op.SYMBOL) if not vector.is_scalar:
            (index,) = spare_indices(vector.shape, [])
            return build.row(vector, index), index
    return None


def untyped_entries(*sides: Term) -> list[Term] | None:
    """w and 0, of the wᵢ ≥ 0 that was written as w ≥ 0. Such an entry has no place in the text, but its array has."""
    arrays = list(sides)
    for place, side in enumerate(sides):
        while arrays[place].op in (Op.ENTRY, Op.ROW) and arrays[place].span is None:
            arrays[place] = arrays[place].args[0]
        if not arrays[place].is_scalar and (arrays[place].span is None or arrays[place].shape.is_square):
            return None
        if arrays[place].is_scalar and any(symbol.op is Op.UNIT for symbol in free_symbols(side)):
            return None
    return arrays if arrays != list(sides) else None
