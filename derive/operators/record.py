"""The record of an operator: all that the reader, the printers, the kernel, the evaluator and the generator ask."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from math import prod
from typing import Any, Protocol

from derive.arithmetic.matrices import Matrix, from_entries
from derive.operators.written import Written
from derive.terms import ONE, SCALAR, Misfit, Shape, ShapeError, Size, Statement, Term, build
from derive.terms.binding import transform
from derive.terms.rule import Rule
from derive.terms.term import Tabled

made: list[Operator] = []


class Differential(Protocol):
    def __call__(self, term: Term, where: Statement | None = None, unless: Term | None = None) -> Term:
        """The differential of a term. `where` is what the formula that uses it needs.

        It is not used where the number `unless` is positive, and so needs nothing there.
        """


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Operator(Tabled):
    """No field has a default, so nothing counts as smooth, linear or existing because it was forgotten.

    Calling a record makes a term. The functions in it take the arguments of such a term.
    """

    name: str  # as a noun in a message
    written: Written
    shape: str  # "m×n, p×q -> mp×nq". Each size of an argument is a letter or 1
    means: Callable[..., Term | None]  # its definition in other operations, at the shapes where it has one
    linear_in: tuple[int, ...]  # the arguments in each of which it is linear
    transposes_inside: bool  # whether f(A, B)ᵀ = f(Aᵀ, Bᵀ)
    exists: Callable[..., list[Statement]]  # what must hold for it to have a value
    smooth: bool  # whether it has derivatives of all orders wherever it exists
    differential: Callable[..., Term | None] | None  # takes a `Differential` first; not asked where it is linear
    exact: Callable[..., Matrix]  # on the matrices of `derive.arithmetic`, and never by way of `differential`
    # A formula in other operators, or NumPy: {0} is an argument as stored, {0:dense} is it in 2-D, and {m} is a size.
    code: Callable[..., Term] | str | None
    laws: Callable[[], Sequence[Rule]]  # the search uses an equation wherever its left side occurs

    def __post_init__(self) -> None:
        made.append(self)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    @property
    def family(self) -> str:
        """The module that states its laws."""
        return self.laws.__module__

    @property
    def noun(self) -> str:
        return f"{'an' if self.name[0] in 'aeiou' else 'a'} {self.name}"

    @cached_property
    def takes(self) -> tuple[Shape, ...]:
        return signature(self.shape)[0]

    @cached_property
    def gives(self) -> tuple[str, str]:
        return signature(self.shape)[1]

    @cached_property
    def takes_numbers(self) -> bool:
        return all(shape == SCALAR for shape in self.takes)

    @cached_property
    def rearranges(self) -> bool:
        """Whether it only moves the entries of its argument, as a trial on distinct numbers shows."""
        if len(self.takes) > 1 or not self.linear_in:
            return False
        rows, cols = 3, 1 if self.takes[0].cols == ONE else 3 if self.takes[0].is_square else 2
        entries = list(range(1, rows * cols + 1))
        return sorted(self.exact(from_entries(rows, cols, entries)).entries()) == entries

    def sizes(self, args: Sequence[Term]) -> dict[str, Size]:
        """What each letter of `shape` is for these arguments."""
        found: dict[str, Size] = {}
        for pattern, arg in zip(self.takes, args, strict=True):
            for letter, size in zip(pattern, arg.shape, strict=True):
                if size != (found.setdefault(letter.name, size) if letter.name else ONE):
                    raise ShapeError(self._complaint(pattern, arg, args), arg.span, Misfit(shapes=(arg.shape,)))
        return found

    def _complaint(self, pattern: Shape, arg: Term, args: Sequence[Term]) -> str:
        if pattern.is_square and not arg.shape.is_square and pattern != SCALAR:
            return f"{self.noun} needs a square matrix, not {arg.shape}"
        if pattern.cols == ONE and (arg.shape.cols != ONE or pattern == SCALAR):
            return f"{self.noun} needs a {'scalar' if pattern == SCALAR else 'vector'} here, not {arg.shape}"
        return f"cannot take {self.noun} of {' and '.join(str(each.shape) for each in args)}"

    def result(self, args: Sequence[Term]) -> Shape:
        sizes = self.sizes(args)
        return Shape(*(_product(letters).replace(sizes) for letters in self.gives))

    def of_a_number(self, args: Sequence[Term]) -> Term | None:
        """Its definition, where a number stands for a matrix. Its code is written for arrays."""
        return self.means(*args) if not self.takes_numbers and any(arg.is_scalar for arg in args) else None

    def __call__(self, *given: Term | int | Fraction) -> Term:
        args = tuple(each if isinstance(each, Term) else build.number(each) for each in given)
        return Term(self, args, self.result(args))


@cache
def signature(shape: str) -> tuple[tuple[Shape, ...], tuple[str, str]]:
    """The shapes of the arguments; and the letters whose products are the result's sizes, in the order written."""
    *takes, gives = ((rows.strip("1"), cols.strip("1")) for rows, cols in re.findall("([a-z]+|1)×([a-z]+|1)", shape))
    return tuple(Shape(*map(_product, each)) for each in takes), gives


def _product(letters: str) -> Size:
    return Size.of(letters or 1) if len(letters) < 2 else prod(map(Size.of, letters), start=ONE)


def _named(name: str) -> Operator:
    return next(operator for operator in made if operator.name == name)


def always(*_: Term) -> list[Statement]:
    """For `exists`."""
    return []


def primitive(*_: Term) -> None:
    """For `means`: it has no definition, and is known by its laws."""


def itself_of_a_number(term: Term) -> Term | None:
    """For `means`."""
    return term if term.is_scalar else None


def written_out(term: Term) -> Term:
    """With the formula in place of each operator whose code is one. Of a number, its definition comes first."""

    def change(node: Term) -> Term:
        if not (isinstance(node.op, Operator) and callable(node.op.code)):
            return node
        return written_out(node.op.of_a_number(node.args) or node.op.code(*node.args))

    return transform(term, change)
