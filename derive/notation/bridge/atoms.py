"""SymPy's symbols, with what they assume, and its sizes and indices."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from string import ascii_lowercase
from typing import Any

import sympy as sp

from derive.notation.bridge.errors import NameClash
from derive.notation.choices import Gap
from derive.notation.limits import MAX_DIGITS
from derive.notation.names import GREEK
from derive.notation.scope import Scope
from derive.notation.syntax import Kind, Node, relate
from derive.terms import InputError, LimitError, Size, build

_SPELLINGS = {character: name for name, character in GREEK.items()} | {f"\\{name}": name for name in GREEK}
_SPELLINGS |= {"lamda": "lambda", "Lamda": "Lambda", "σ²": "sigma^2", r"\sigma^2": "sigma^2"}
_ASSUMPTIONS = {"positive": ">", "negative": "<", "zero": "=", "nonnegative": "≥", "nonpositive": "≤", "nonzero": "≠"}


def number(value: Fraction) -> Node:
    if max(abs(value.numerator), value.denominator) >= 10 ** (2 * MAX_DIGITS):
        raise LimitError(f"a number may have {MAX_DIGITS} digits")
    node = Node(Kind.NUMBER, data=abs(value))
    return Node(Kind.NEG, (node,)) if value < 0 else node


def bracketed(node: Node) -> Node:
    return Node(Kind.GROUP, (node,), "(") if node.kind in (Kind.PRODUCT, Kind.NUMBER) else node


def size_node(size: Size) -> Node:
    return Node(Kind.TERM, data=build.size(size)) if size.multiples else number(Fraction(size.constant))


class Atoms:
    """The symbols of one formula."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.seen: dict[str, Any] = {}
        self.sizes: set[str] = set()
        self.indices: dict[Any, tuple[str, Any]] = {}  # the letter and the first value of each bound index
        self.offsets: dict[Any, Any] = {}

    def name(self, symbol: Any) -> str:
        name = _SPELLINGS.get(symbol.name, symbol.name)
        other = self.seen.setdefault(name, symbol)
        if other != symbol or not name.strip():
            raise NameClash(name)
        self.scope.originals.setdefault(name, symbol)
        return name

    def symbol(self, symbol: Any) -> Node:
        if symbol in self.indices:
            raise InputError(f"{symbol} is the index of a sum here, and can only select an entry or a row")
        shape = map(self.size, symbol.shape) if symbol.is_Matrix else ()
        return Node(Kind.TERM, data=build.symbol(self.name(symbol), *shape))

    def size(self, value: Any) -> Size:
        total = Size()
        for part, multiple in sp.sympify(value, strict=True).expand().as_coefficients_dict().items():
            powers = {} if part == 1 else part.as_powers_dict()
            if not multiple.is_Integer or not all(base.is_Symbol and k in (1, 2, 3, 4) for base, k in powers.items()):
                raise InputError(f"a size is a whole number, a symbol, or a sum or product of them, not {value}")
            if self.indices.keys() & powers:
                raise InputError(f"the limit {value} varies with an index, which is outside the notation")
            total += Size.total(
                [(tuple(self.name(base) for base, k in powers.items() for _ in range(k)), int(multiple))]
            )
        if total.constant < 1 and not any(k > 0 for _, k in total.multiples):
            raise InputError("a size must be positive")
        self.sizes.update(total.names)
        return total

    @contextmanager
    def bound(self, index: Any, first: Any) -> Iterator[str]:
        if first not in (0, 1):
            raise InputError("an index must start at 0 or 1, and run over all of its values")
        outside = self.indices
        taken = {letter for letter, _ in outside.values()}
        letters = [name for name in (str(index), *"jkl", *ascii_lowercase) if name in set(ascii_lowercase) - taken]
        if not letters:
            raise LimitError("this has too many sums inside one another")
        self.indices = {**outside, index: (letters[0], first)}
        self.offsets.pop(index, None)
        yield letters[0]
        self.indices = outside

    def label(self, selection: Any) -> str:
        """The subscript for y[i, 0], X[i, j], X[i, :] or X[:, j]."""
        if isinstance(selection, sp.MatrixSlice):
            places = [
                self._sliced(part, size) for part, size in zip(selection.args[1:], selection.parent.shape, strict=True)
            ]
        else:
            places = list(selection.args[1:])
        kept = [place for place, size in zip(places, selection.parent.shape, strict=True) if size != 1]
        letters = [":" if place is None else self._letter(place) for place in kept]
        return ",".join(letters) if set(letters) - {":"} else ""

    def _sliced(self, part: Any, size: Any) -> Any:
        start, stop, step = part
        if step != 1 or not (stop - start == 1 or (start, stop) == (0, size)):
            raise InputError("a slice must be one row or one column, as in X[i, :]")
        return None if (start, stop) == (0, size) else start

    def _letter(self, place: Any) -> str:
        offset, index = place.as_coeff_Add()
        letter, first = self.indices.get(index, (str(index), 0))
        is_free = index not in self.indices
        if is_free and (letter not in self.scope.indices or letter in dict(self.indices.values())):
            raise InputError(f"entries are selected by the index of a sum, or by i or j, and not by {place}")
        if offset not in (0, -first) or self.offsets.setdefault(index, offset) != offset:
            raise InputError(f"an index must stand alone in a subscript, and {place} does not")
        return letter

    def assumptions(self) -> list[Node]:
        """Symbol("c", positive=True) says c > 0. A positive integer is a size."""
        found = []
        for name, symbol in self.seen.items():
            if symbol.is_Matrix:
                continue
            is_size = name in {*self.sizes, *self.scope.sizes} or bool(symbol.is_integer and symbol.is_positive)
            self._mind_the_rest(name, symbol, is_size)
            if name in self.sizes or name in self.scope.sizes:
                continue
            leaf = Node(Kind.TERM, data=build.symbol(name))
            if symbol.is_real is False or not symbol.is_commutative or (symbol.is_complex and not symbol.is_real):
                raise InputError(f"all symbols are real, and {name} is not")
            sign = next((sign for said, sign in _ASSUMPTIONS.items() if getattr(symbol, f"is_{said}")), None)
            if symbol.is_integer and symbol.is_positive:
                found.append(relate(size_node(Size.of(name)), "∈", Node(Kind.SET, data="N")))
            elif sign:
                found.append(relate(leaf, sign, number(Fraction(0))))
        return found

    def _mind_the_rest(self, name: str, symbol: Any, is_size: bool) -> None:
        """A sign is all that a fact can say of a number. What else it assumes is a gap."""
        signed = {"real": True} | {said: True for said in _ASSUMPTIONS if getattr(symbol, f"is_{said}")}
        read = sp.Dummy(**({"integer": True, "positive": True} if is_size else signed)).assumptions0
        if unread := sorted(said for said, holds in symbol.assumptions0.items() if holds and said not in read):
            said = "integer" if "integer" in unread else unread[0]
            gap = Gap(f"SymPy's {name} is {said}, which is outside the notation.", frozenset([name]), limits_range=True)
            self.scope.gaps += [gap] * (gap not in self.scope.gaps)
