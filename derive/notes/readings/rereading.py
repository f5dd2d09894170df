"""The reader as a document uses it: the same formulas come again and again, and are read once."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache

from derive.notation import Readings, Scope, readings
from derive.notation.syntax import Node
from derive.terms import InputError, ShapeError

_REMEMBERED = 64


@dataclass(frozen=True)
class _Text:
    key: Hashable
    formulas: Sequence[Node] = field(compare=False)
    given: Sequence[Node | str] = field(compare=False)
    scope: Scope = field(compare=False)


def read_claim(
    beside: Sequence[Node], claim: Node, given: Sequence[Node | str], scope: Scope, *, explains: bool = True
) -> Readings:
    """Raises ShapeError only if the claim itself is at fault. Callers share the readings, so none may change them."""
    found = _read([*beside, claim], given, scope, explains)
    if isinstance(found, Readings):
        return found
    if isinstance(found, ShapeError) and beside and isinstance(below := _read(beside, given, scope), InputError):
        is_misshapen = isinstance(below, ShapeError)
        found = (
            InputError(f"the lines that it rests on do not fit together: {below.message}") if is_misshapen else below
        )
    raise copy(found)


def _read(
    formulas: Sequence[Node], given: Sequence[Node | str], scope: Scope, explains: bool = True
) -> Readings | InputError:
    trees = tuple(each if isinstance(each, str) else each.form for each in (*formulas, *given))
    key = trees, len(formulas), tuple(map(_frozen, vars(scope).values()))
    return _outcome(_Text(key, formulas, given, scope), explains)


def _frozen(value: object) -> Hashable:
    if isinstance(value, dict):
        return tuple(value.items())
    return frozenset(value) if isinstance(value, set) else tuple(value) if isinstance(value, list) else value


@lru_cache(maxsize=_REMEMBERED)
def _outcome(text: _Text, explains: bool) -> Readings | InputError:
    try:
        return readings(text.formulas, text.given, text.scope, explains=explains)
    except InputError as error:
        return copy(error)  # without its traceback, which holds every draft
