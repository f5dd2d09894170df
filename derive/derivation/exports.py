"""The functions that a derivation offers to the generator, and the Python names of their parameters."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from derive.derivation.step import Step
from derive.notation import unicode
from derive.terms import InputError, Op, Term, build
from derive.terms.binding import free_symbols, size_names

_SIGNS = str.maketrans({"+": "_plus_", "-": "_minus_", "|": "_given_"})


class Parameter(NamedTuple):
    name: str
    symbol: Term  # a symbol, or a size that no array reveals


@dataclass(frozen=True)
class Export:
    """A derived formula, to be printed as a function."""

    name: str
    formula: Term
    parameters: tuple[Parameter, ...]
    about: str
    step: Step
    fixed: int = 0

    def fixing(self, count: int = 1) -> Export:
        """For a routine that does not pass the last `count` parameters: they keep the solver's own values."""
        return replace(self, fixed=count)

    @property
    def fixed_parameters(self) -> tuple[Parameter, ...]:
        return self.parameters[len(self.parameters) - self.fixed :]


@dataclass(frozen=True)
class Routine:
    """A function that hands its arguments, and exported formulas, to a routine of `numeric.routines`."""

    name: str
    routine: str
    arguments: tuple[Term, ...]
    keywords: Mapping[str, Export | Term]
    parameters: tuple[Parameter, ...]
    about: str


def python_name(symbol: str, taken: Collection[str] = ()) -> str:
    """lambda becomes lambda_, sigma^2 becomes sigma2, and w′ becomes w_prime."""
    name = re.sub("['′]", "_prime", symbol).replace("*", "_star").replace("^", "")
    name = re.sub(r"[^0-9A-Za-z]+", "_", unicodedata.normalize("NFKC", name)).strip("_") or "value"
    name = f"x{name}" if name[0].isdigit() else name
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name


def function_name(name: str, taken: Collection[str]) -> str:
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise InputError(f"{name!r} cannot be the name of a function")
    if name in taken:
        raise InputError(f"this derivation already has a function called {name}; choose another name")
    return name


def name_of(symbol: Term) -> str:
    return str(symbol.data)


def parameters_of(
    terms: Iterable[Term], declared: Sequence[str], stated: Sequence[Term] = (), unknowns: Collection[Term] = ()
) -> tuple[Parameter, ...]:
    """The data in the terms: in the order stated, or else as declared and then by name."""
    terms = list(terms)
    found = (symbol for term in terms for symbol in free_symbols(term) if symbol not in unknowns)
    symbols = list(dict.fromkeys(found))
    if index := next((symbol for symbol in symbols if symbol.op is Op.UNIT), None):
        raise InputError(f"the index {index.data} is not summed over; sum over it, or give that entry its own symbol")
    place = {name: position for position, name in enumerate(declared)}
    symbols.sort(key=lambda symbol: (place.get(symbol.data, len(place)), python_name(symbol.data)))
    if stated:
        _check_order(stated, symbols, unknowns)
        symbols = list(stated)
    known = {size.names[0] for symbol in symbols for size in symbol.shape if len(size.names) == 1}
    known |= {name_of(symbol) for symbol in symbols if symbol.op is Op.SIZE}
    symbols += [build.size(name) for name in size_names(terms) if name not in known]
    parameters: list[Parameter] = []
    plain = Counter(python_name(name_of(symbol)) for symbol in symbols)
    for symbol in symbols:
        # X and X₊ would both be X, so there the signs are spelled out.
        name = name_of(symbol).translate(_SIGNS if plain[python_name(name_of(symbol))] > 1 else {})
        parameters.append(Parameter(python_name(name, [name for name, _ in parameters]), symbol))
    return tuple(parameters)


def _check_order(stated: Sequence[Term], needed: Sequence[Term], unknowns: Collection[Term]) -> None:
    for symbol in stated:
        if symbol.op not in (Op.SYMBOL, Op.SIZE) or symbol in unknowns or stated.count(symbol) > 1:
            raise InputError(f"{unicode(symbol)} cannot be a parameter: list each symbol of the data once")
    if missing := [unicode(symbol) for symbol in needed if symbol not in stated]:
        raise InputError(f"the list of parameters leaves out {', '.join(missing)}")
