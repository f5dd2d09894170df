"""A rule about values. Only those in the kernel's table have force."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from derive.terms.binding import free_symbols
from derive.terms.statement import Statement, nonnegative, positive
from derive.terms.term import Term


@dataclass(frozen=True, eq=False)
class Rule:
    """For all sizes and all values of its symbols, `gives` holds wherever `needs` do."""

    name: str
    gives: Statement
    says: str
    needs: Sequence[Statement] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs", tuple(self.needs))

    @cached_property
    def symbols(self) -> tuple[Term, ...]:
        sides = (side for statement in (*self.needs, self.gives) for side in statement.sides)
        return tuple(dict.fromkeys(symbol for side in sides for symbol in free_symbols(side)))


class SignRules(NamedTuple):
    """A rule for ⪰ and its twin for ≻. Index it by whether the sign is strict."""

    weak: Rule
    strict: Rule


def signs(name: str, term: Term, says: str, weak: list[Statement], strict: list[Statement]) -> SignRules:
    return SignRules(Rule(name, nonnegative(term), says, weak), Rule(name, positive(term), says, strict))


def keeps_sign(name: str, term: Term, says: str, *parts: Term) -> SignRules:
    """The term is semidefinite if these parts are, and definite if they are."""
    return signs(name, term, says, list(map(nonnegative, parts)), list(map(positive, parts)))
