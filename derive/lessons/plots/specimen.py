"""Made-up data for a problem, and its solution there."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from derive.audit.case import Array, Case, array_shape
from derive.audit.contracts import Contract
from derive.audit.references import optimum_contract
from derive.audit.roles import Roles
from derive.codegen.lowering import Stacked, lower
from derive.derivation.exports import Parameter
from derive.exact.evaluating.inspection import symbols_in
from derive.lessons.model import Series, Style
from derive.lessons.programs import Programs, run, solver_of
from derive.optimise.optimisation import Optimisation
from derive.optimise.quadratic.steps import QuadraticSteps
from derive.terms import ONE, InputError, Op, Term
from numeric.reference.rational import rounded

WEIGHTS = np.array([3.0, -2.5, 1.8, 1.0, 0.0])


def features(samples: int) -> Array:
    """Correlated columns of about unit length."""
    rng = np.random.default_rng(3)
    table = rng.normal(size=(samples, len(WEIGHTS))) + 0.6 * rng.normal(size=(samples, 1))
    return np.round(table / np.linalg.norm(table, axis=0), 3)


def case_of(arrays: Mapping[Term, Any], sizes: Mapping[str, int] | None = None) -> Case:
    """Sizes are read from the arrays."""
    arrays = {symbol: np.asarray(array, dtype=float) for symbol, array in arrays.items()}
    axes = (zip([size for size in s.shape if size != ONE], a.shape, strict=True) for s, a in arrays.items())
    found = {size.names[0]: length - size.constant for axis in axes for size, length in axis if len(size.names) == 1}
    return Case("", {**found, **(sizes or {})}, arrays)


def series_of(label: str, points: Array, style: Style = "line") -> Series:
    """From a row for each point of the plane."""
    return Series(label, list(points[:, 0]), list(points[:, 1]), style)


def value(term: Term, case: Case) -> Array:
    return rounded(case.data.value(term)).reshape(array_shape(term, case.sizes))


def solution(problem: Optimisation, programs: Programs, case: Case) -> list[Array]:
    """Each unknown, from the generated solver, or else from the derived formula."""
    if function := solver_of(problem):
        name, parameters = function
        result = run(programs.production, name, parameters, arguments(parameters, case))
        return list(map(np.asarray, result if len(problem.unknowns) > 1 else [result]))
    if not problem.solution:
        raise InputError("the problem has no solver and no closed form")
    return [value(term, case) for term in problem.solution]


def arguments(parameters: Iterable[Parameter], case: Case) -> dict[Term, Any]:
    return {symbol: case.argument(symbol) for _, symbol in parameters}


def squares_of(problem: Optimisation) -> Stacked | None:
    """The objective as a sum of squares, if it has just one unknown, a vector, and no constraint."""
    (unknown, *others), is_free = problem.unknowns, not problem.constraints
    if others or not is_free or not is_vector(unknown) or not problem.solution:
        return None
    steps = problem.parts[0]
    lowered = lower(steps, problem.convexity) if isinstance(steps, QuadraticSteps) else None
    return lowered if isinstance(lowered, Stacked) and not any(lowered.tilt) else None


def is_vector(term: Term) -> bool:
    return term.shape.cols == ONE and not term.is_scalar


def has_fixed_size(terms: Iterable[Term]) -> bool:
    return any(size != ONE and not size.names for term in terms for size in term.shape)


class Specimen:
    """A regression that fits any problem: a design, responses made from it, and plain values for all else."""

    def __init__(self, contract: Contract) -> None:
        self.contract, self.layout = contract, Roles(contract)
        self.design = self.layout.design

    @staticmethod
    def of(problem: Optimisation) -> "Specimen":
        return Specimen(optimum_contract(problem.derivation, problem, "", problem.parameters))

    def case(self, table: Array, noise: float) -> Case:
        """`table` has a row for each sample. Raises InputError if the hypotheses are not met."""
        layout, rng, (samples, columns) = self.layout, np.random.default_rng(1), table.shape
        lengths = ((layout.names, 2), (layout.samples.names, samples), (layout.features.names, columns))
        sizes: dict[str, int] = {name: length for names, length in lengths for name in names}
        if has_fixed_size([*self.contract.symbols, *self.contract.results]):
            raise InputError("the sizes are fixed")
        arrays = {}
        for symbol in self.contract.symbols:
            shape = array_shape(symbol, sizes)
            arrays[symbol] = np.round(rng.normal(size=shape), 2) if shape else np.array(1.0)
            if symbol == self.design:
                arrays[symbol] = self._design(table, shape)
            elif layout.structures[symbol] or (symbol.shape.is_square and shape):
                arrays[symbol] = np.diag(1 + np.arange(shape[0]) % 3 / 2)
            elif shape == (samples,) and self._are_labels(symbol, sizes):
                arrays[symbol] = np.where(table @ WEIGHTS[:columns] + arrays[symbol] > 0, 1.0, -1.0)
            elif shape == (samples,):
                arrays[symbol] = table @ WEIGHTS[:columns] + noise * arrays[symbol]
        case = Case("", sizes, arrays)
        if any(a.shape != array_shape(s, sizes) for s, a in arrays.items()) or case.data.broken(
            self.contract.hypotheses
        ):
            raise InputError("the made-up data do not meet the hypotheses")
        return case

    def _are_labels(self, symbol: Term, sizes: Mapping[str, int]) -> bool:
        """Whether its own hypotheses allow the entry −1, and not −2."""
        own = [fact for fact in self.contract.hypotheses if symbols_in(fact.sides) == [symbol]]
        cases = (Case("", sizes, {symbol: np.full(array_shape(symbol, sizes), entry)}) for entry in (-1.0, -2.0))
        return [not case.data.broken(own) for case in cases] == [True, False]

    def _design(self, table: Array, shape: tuple[int, ...]) -> Array:
        if shape[0] != shape[1]:
            return table.T if self.layout.is_turned else table
        gram = table.T @ table
        return (gram + gram.T) / 2

    @property
    def scalars(self) -> list[Term]:
        return [symbol for symbol in self.contract.symbols if symbol.is_scalar and symbol.op is Op.SYMBOL]
