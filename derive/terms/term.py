"""The expression tree. Terms keep the form and the order in which they were written; `build` makes them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import chain
from operator import is_
from typing import Any, NamedTuple

from derive.terms.errors import Span
from derive.terms.quota import count_one
from derive.terms.sizes import SCALAR, Shape


class Tag(Enum):
    __hash__ = object.__hash__  # Enum's own is written in Python, and tags are looked up all the time


class Op(Tag):
    """The structural core: what a node means, unless it is one of `derive.operators`. All entries are real."""

    NUMBER = auto()  # data: a Fraction
    PI = auto()
    SYMBOL = auto()  # data: its name, spelled as SymPy would: X, lambda, beta_hat, x_0, sigma^2
    SIZE = auto()  # data: a Size, used as a number
    IDENTITY = auto()
    ZERO = auto()
    ONES = auto()
    UNIT = auto()  # data: the name of an index i; the unit vector e_i. Outside a sum, it stands for any i
    # If its data is a Size k, it is the constant e_k, and no index: see `places`
    NAMED = auto()  # (body, *arguments), data: a name. Means its body; shows as the name, or name(arguments)
    APPLIED = auto()  # (*point, *directions), data: an Unknown. Dᵏf(x)[u, …] for any smooth f, which is f(x) at k = 0

    ADD = auto()
    NEG = auto()
    MUL = auto()  # any run of factors whose product is 1×1 is a scalar, and commutes with the rest
    DIV = auto()  # (numerator, scalar)
    TRANSPOSE = auto()
    BLOCK = auto()  # the blocks row by row; data: how many make a row
    ENTRY = auto()  # (vector, unit): the entry y_i, the same as e_iᵀy
    ROW = auto()  # (matrix, unit): row i as a column vector x_i, the same as Xᵀe_i

    SUM = auto()  # (body, unit): over every value of the unit's index
    PRODUCT = auto()  # (scalar body, unit)
    DERIVATIVE = auto()  # (f, variable, point): binds the variable in f. For layout and data, see `build`
    OPTIMUM = auto()  # (f, variable or TUPLE, *CONSTRAINT); data: "argmin", "argmax", "min" or "max"
    CONSTRAINT = auto()  # (left, right), data: a Relation
    TUPLE = auto()  # several unknowns, or their values

    EXPECTATION = auto()  # over every random symbol
    COVARIANCE = auto()  # (a, b): E[(a − Ea)(b − Eb)ᵀ]
    GIVEN = auto()  # (operand, *conditions): each argument of a conditional moment, or the left side of `x | y ~ ...`
    DEPENDENCE = auto()  # (*parts): a number that is 0 just where they are independent; see `chance.independent`
    INTEGRAL = auto()  # (body, variable) over all its values, or (body, variable, NORMAL) for the mean under that
    NORMAL = auto()  # (mean, covariance): the right side of `x ~ N(mean, covariance)`


class Unknown(NamedTuple):
    """An undefined function, or a derivative of one."""

    name: str
    by: tuple[int, ...] = ()  # for each direction, the place of the argument that moves along it


class Tabled:
    """What the core knows of an operator in the table. `derive.operators.Operator` is the whole record."""

    name: str
    linear_in: tuple[int, ...]
    exists: Callable[..., list[Any]]


AnyOp = Op | Tabled


class Term:
    """An immutable node. Equality is structural and ignores `span`."""

    __slots__ = ("_hash", "_parts", "_twin", "args", "data", "is_scalar", "op", "shape", "span")
    __match_args__ = ("op", "args", "data")

    op: AnyOp
    args: tuple[Term, ...]
    shape: Shape
    data: Any
    span: Span | None
    is_scalar: bool
    _hash: int
    _parts: tuple[Term, ...] | None  # all below it, once it has been walked
    _twin: Term | None

    def __init__(
        self, op: AnyOp, args: tuple[Term, ...], shape: Shape, data: Any = None, span: Span | None = None
    ) -> None:
        count_one()
        put = object.__setattr__
        put(self, "op", op)
        put(self, "args", args)
        put(self, "shape", shape)
        put(self, "data", data)
        put(self, "span", span)
        put(self, "is_scalar", shape == SCALAR)
        put(self, "_parts", None if args else ())
        put(self, "_twin", None)
        put(self, "_hash", hash((op, args, shape, data)))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("terms are immutable")

    def __reduce__(self) -> tuple[type[Term], tuple[Any, ...]]:
        return Term, (self.op, self.args, self.shape, self.data, self.span)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Term) or self._hash != other._hash:
            return False
        if self is other or self._twin is other:
            return True
        if (self.op, self.data, self.shape, self.args) != (other.op, other.data, other.shape, other.args):
            return False
        # Remembering the last equal term keeps a part that is used many times from being compared each time.
        object.__setattr__(self, "_twin", other)
        return True

    def __repr__(self) -> str:
        if not self.args:
            return str(self.data) if self.data is not None else f"{self.op.name.lower()}[{self.shape}]"
        label = self.op.name.lower() + (f"[{self.data}]" if self.data is not None else "")
        return f"{label}({', '.join(map(repr, self.args))})"

    def at(self, span: Span | None) -> Term:
        """The same term, remembering where it was written."""
        return self if span is self.span else Term(self.op, self.args, self.shape, self.data, span)

    def with_args(self, *args: Term) -> Term:
        """The same node over other arguments of the same shapes."""
        if len(args) == len(self.args) and all(map(is_, args, self.args)):
            count_one()
            return self  # which a table then finds at once, without comparing parts
        return Term(self.op, args, self.shape, self.data, self.span)

    def walk(self) -> Iterator[Term]:
        """Each distinct subterm once, parents first and left to right."""
        if self._parts is None:
            seen: dict[Term, None] = {}
            pending = [*self.args[::-1]]
            while pending:
                if (term := pending.pop()) not in seen:
                    seen[term] = None
                    pending += term.args[::-1]
            object.__setattr__(self, "_parts", tuple(seen))
        return chain((self,), self._parts or ())
