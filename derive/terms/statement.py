"""Statements about terms. Claims, hypotheses and conditions are all of this one type."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from derive.terms import build
from derive.terms.errors import ShapeError
from derive.terms.sizes import SCALAR
from derive.terms.term import Op, Tag, Term


class Relation(Tag):
    """Between square matrices the orders are Loewner's: the difference is symmetric and (semi)definite."""

    EQUAL = "="
    UNEQUAL = "≠"
    GREATER = ">"
    AT_LEAST = "≥"
    LESS = "<"
    AT_MOST = "≤"
    DISTRIBUTED = "~"  # the right side is Op.NORMAL; symbols declared separately have independent noise


_MIRRORED = {Relation.LESS: Relation.GREATER, Relation.AT_MOST: Relation.AT_LEAST}
ORDERS = frozenset({*_MIRRORED, *_MIRRORED.values()})


@dataclass(frozen=True)
class Statement:
    """`left relation right`. "point = argmin f" says that the point is a minimiser."""

    left: Term
    relation: Relation
    right: Term

    def __post_init__(self) -> None:
        left, right = self.left.shape, self.right.shape
        if left != right:
            raise ShapeError(f"the left side is {left} and the right side is {right}", self.right.span)
        if self.relation in ORDERS and not left.is_square:
            raise ShapeError(f"only scalars and square matrices are ordered, not {left}", self.left.span)

    @property
    def sides(self) -> tuple[Term, Term]:
        return self.left, self.right

    def walk(self) -> Iterator[Term]:
        for side in self.sides:
            yield from side.walk()

    def map(self, change: Callable[[Term], Term]) -> Statement:
        return Statement(change(self.left), self.relation, change(self.right))

    def oriented(self) -> Statement:
        """The same statement without < or ≤."""
        return Statement(self.right, _MIRRORED[self.relation], self.left) if self.relation in _MIRRORED else self

    def as_constraint(self) -> Term:
        return Term(Op.CONSTRAINT, self.sides, SCALAR, self.relation)

    @staticmethod
    def from_constraint(term: Term) -> Statement:
        return Statement(term.args[0], term.data, term.args[1])


def equal(left: Term, right: Term) -> Statement:
    return Statement(left, Relation.EQUAL, right)


def symmetric(term: Term) -> Statement:
    return equal(term, build.transpose(term))


def positive(term: Term) -> Statement:
    """Positive, or positive definite."""
    return Statement(term, Relation.GREATER, build.zero(term.shape))


def nonnegative(term: Term) -> Statement:
    """Not negative, or positive semidefinite."""
    return Statement(term, Relation.AT_LEAST, build.zero(term.shape))


def nonzero(term: Term) -> Statement:
    return Statement(term, Relation.UNEQUAL, build.zero(term.shape))
