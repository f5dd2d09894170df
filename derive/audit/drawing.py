"""Cases of each kind that meet a contract's hypotheses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from numpy.random import Generator
from numpy.typing import NDArray

from derive.audit.case import Case, Sizes, array_shape
from derive.audit.contracts import Contract
from derive.audit.kinds import BADLY_SCALED, INTEGERS, KINDS, TALL, TIES, WIDE, decimals
from derive.exact import witness
from derive.exact.structure import factors, free, symbols_in, uses
from derive.terms import ONE, Op, Relation, Size, Statement, Term, build
from derive.terms.binding import resize, size_names
from derive.terms.statement import is_diagonal, symmetric

# 1 is left out, since λ, λ², √λ and 1/λ all agree there.
ORDINARY = (0.3, 0.7, 2.0, 3.0, 7.0, 0.05)
SLIGHT = (0.0, 0.0, 1e-12, 1e-8, 1e-4)
ATTEMPTS = 8


class Drawer:
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        sides = [side for hypothesis in contract.hypotheses for side in hypothesis.sides]
        self.names = size_names([*(s for _, s in contract.parameters), *contract.terms, *contract.results, *sides])
        self.dimensions = {size for term in (*contract.terms, *sides) for node in term.walk() for size in node.shape}
        self.forms = {symbol: _form(symbol, contract.hypotheses) for symbol in contract.symbols}
        self.design = self._design()
        # The design's samples run along the axis that the unknowns do not share.
        shared = {size for result in contract.results for size in result.shape}
        shape = self.design.shape if self.design else None
        self.is_turned = shape is not None and shape.rows in shared and shape.cols not in shared
        self.samples, self.features = (shape.T if self.is_turned else shape) if shape else (ONE, ONE)
        # Tall constraints would contradict each other.
        self.is_constraint = self.design is not None and self.design not in free(contract.terms[0])

    def _design(self) -> Term | None:
        """The matrix that is made hard: the first that multiplies an unknown, with no form imposed if there is one."""
        symbols = self.contract.symbols
        products = [node for term in self.contract.terms for node in term.walk() if node.op is Op.MUL]
        beside = [f for node in products if not free(node) <= set(symbols) for f in factors(node)[1]]
        ordered = symbols_in([*(f for f in beside if set(symbols_in([f])) <= set(symbols)), *symbols])
        matrices = [symbol for symbol in ordered if ONE not in symbol.shape]
        return min(matrices, key=lambda symbol: bool(self.forms[symbol]), default=None)

    def cases(self, kind: str) -> st.SearchStrategy[Case | None]:
        # Hypothesis mixes constants from whatever source is loaded into its integers, and caches them on disk.
        # It leaves booleans alone, so a seed made of those gives the same cases everywhere and writes no file.
        bits = st.tuples(*[st.booleans()] * 32)
        return bits.map(lambda drawn: self.draw(kind, np.random.default_rng([*map(int, drawn), *kind.encode()])))

    def examples(self, kind: str, count: int) -> list[Case]:
        found: list[Case] = []

        @seed(0)
        @settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(self.cases(kind))
        def collect(case: Case | None) -> None:
            found.extend([case] if case else [])

        collect()
        return found

    def draw(self, kind: str, rng: Generator) -> Case | None:
        """Later attempts are tamer. Equations that chance cannot meet are left to the exact evaluator's witness."""
        for attempt in range(ATTEMPTS):
            if not (sizes := self._sizes(kind, rng)):
                return None
            case = Case(kind, sizes, self._arrays(kind, sizes, rng, attempt))
            if not (broken := case.data.broken(self.contract.hypotheses)):
                return case
            is_equation = any(fact.relation is Relation.EQUAL and not uses(fact.sides, Op.RANK) for fact in broken)
            if (is_equation or (attempt == ATTEMPTS - 1 and kind == TALL)) and (met := self._witnessed(case, broken)):
                return met
        return None

    def _sizes(self, kind: str, rng: Generator) -> Sizes | None:
        rules = [fact for fact in self.contract.hypotheses if not any(map(free, fact.sides))]
        for attempt in range(200):
            sizes = {name: int(rng.integers(1, 4 + attempt // 20)) for name in self.names}
            if attempt < 100:
                is_wide = kind == WIDE or self.is_constraint
                p = int(rng.integers(3, 7) if is_wide else rng.integers(1 if kind == TALL else 2, 5))
                most = p - self.is_constraint  # Wide includes square, where a transpose changes no shape.
                n = int(rng.integers(1, most + 1) if is_wide else p + rng.choice([2, 2, 3, 4, 5, 7, 12, 30]))
                sizes |= dict.fromkeys(self.samples.names, n) | dict.fromkeys(self.features.names, p)
            is_shaped = all(size.value(sizes) >= 1 for size in self.dimensions)
            if is_shaped and not Case(kind, sizes, {}).data.broken(rules):
                return sizes or {"": 1}
        return None

    def _arrays(self, kind: str, sizes: Sizes, rng: Generator, attempt: int) -> dict[Term, NDArray[Any]]:
        # A slight penalty leaves hard data hard, and a small residual shows up the normal equations.
        is_slight = kind not in (TALL, WIDE, INTEGERS) and attempt < 4 and rng.random() < 0.6
        is_close = kind not in (TALL, WIDE, INTEGERS, TIES) and rng.random() < 0.6
        design = KINDS[kind](rng, self.samples.value(sizes), self.features.value(sizes))
        arrays = {}
        for symbol, form in self.forms.items():
            shape = array_shape(symbol, sizes)
            if symbol == self.design and not form and not (attempt >= 4 and symbol.shape.is_square):
                array = design.T if self.is_turned else design
            elif len(shape) == 2 and (form or (attempt >= 4 and symbol.shape.is_square)):
                array = _square(form or "definite", design if symbol == self.design else None, shape[0], rng)
            elif not shape or (len(shape) == 1 and attempt % 2 and self._is_bounded(symbol)):
                array = np.asarray(rng.choice(SLIGHT + ORDINARY[:1] if is_slight else ORDINARY, shape))
                array = -array if not shape and attempt % 4 == 2 else array
            elif is_close and self.design and symbol.shape.rows == self.samples != self.features:
                array = design @ rng.integers(-3, 4, (design.shape[1], *shape[1:])).astype(float)
                array += rng.choice([0, 1e-6, 1e-3]) * decimals(rng, *shape)
            else:
                array = rng.integers(-3, 4, shape) if kind in (INTEGERS, TIES) else decimals(rng, *shape)
                array = array * 10**4 if kind == INTEGERS else array * (1e-6 if is_slight and len(shape) == 2 else 1.0)
                array = array.astype(design.dtype)
            arrays[symbol] = np.asarray(array, order="F" if rng.random() < 0.5 else "C")
        if kind == BADLY_SCALED:
            unit = 10.0 ** (rng.choice([-1, 1]) * rng.integers(4, 25))
            arrays = {s: np.asarray(a * (unit if a.ndim else unit ** rng.choice([0, 2]))) for s, a in arrays.items()}
        return arrays

    def _is_bounded(self, symbol: Term) -> bool:
        orders = (fact for fact in self.contract.hypotheses if fact.relation is not Relation.EQUAL)
        return any(symbol in free(side) for fact in orders for side in fact.sides)

    def _witnessed(self, case: Case, broken: Sequence[Statement]) -> Case | None:
        """The case with the symbols of those hypotheses replaced by an exact example, rounded."""
        facts = list(broken)
        for _ in self.contract.hypotheses:
            tied = set(symbols_in(side for fact in facts for side in fact.sides))
            facts = [fact for fact in self.contract.hypotheses if not tied.isdisjoint(symbols_in(fact.sides))]
        fixed = {name: Size.of(size) for name, size in case.sizes.items()}
        found = witness([fact.map(lambda side: resize(side, fixed)) for fact in facts])
        try:
            values = {s: np.array(found.values[s.data], dtype=float) for s in tied} if found else {}
        except ValueError:  # An irrational value comes as text.
            return None
        return (
            case.with_arrays({s: v.reshape(array_shape(s, case.sizes)) for s, v in values.items()}) if values else None
        )


def _form(symbol: Term, hypotheses: Sequence[Statement]) -> str:
    """What the hypotheses say of a square matrix by itself."""
    if symbol.is_scalar or not symbol.shape.is_square:
        return ""
    oriented, zero = [fact.oriented() for fact in hypotheses], build.zero(symbol.shape)
    forms = {
        "diagonal": [is_diagonal(symbol)],
        "definite": [Statement(symbol, Relation.GREATER, zero)],
        "semidefinite": [Statement(symbol, Relation.AT_LEAST, zero)],
        "symmetric": [symmetric(symbol), Statement(build.transpose(symbol), Relation.EQUAL, symbol)],
    }
    return next((form for form, facts in forms.items() if any(fact in oriented for fact in facts)), "")


def _square(form: str, design: NDArray[Any] | None, order: int, rng: Generator) -> NDArray[Any]:
    """A matrix of that form. If it is the one to be made hard, it takes its columns' lengths from the design."""
    if form == "diagonal":
        return np.diag(rng.choice(ORDINARY, order))
    factor = rng.integers(-3, 4, (order - int(form == "semidefinite" and rng.random() < 0.4), order))
    square = factor.T @ factor + np.diag(rng.integers(1, 4, order)) * (form != "semidefinite")
    square = factor + factor.T if form == "symmetric" and rng.random() < 0.3 else square
    if design is None or design.dtype.kind == "i":
        return square.astype(float if design is None else design.dtype) * (1 if design is None else 10**4)
    units = np.ldexp(1.0, np.frexp(np.abs(design).max(axis=0))[1] // 2)
    return square * np.outer(units, units)
