"""The list of cases to draw for a contract."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random
from typing import NamedTuple

from derive import operators as ops
from derive.audit import kinds
from derive.audit.case import Sizes
from derive.audit.contracts import FormulaContract
from derive.audit.forms import COLUMNS, DIAGONAL, SPARSE
from derive.audit.roles import Roles
from derive.audit.thoroughness import Thoroughness, work
from derive.exact.evaluating.inspection import uses
from derive.terms import ONE, Op, Term

# The value of a penalty, and the design that it meets. A quick audit uses the first five.
EXTREMES = (
    *((0.0, design) for design in (kinds.TALL, kinds.WIDE, kinds.COLLINEAR)),
    *((value, kinds.TALL) for value in (1.0, 1e4, 1e9, 0.0, 0.0)),
    *((value, kinds.WIDE) for value in (0.0, 1.0, 1e4)),
    *((value, kinds.NEARLY_COLLINEAR) for value in (0.0, 1e-12, 1e-10, 1e10, 1e12) * 2),
)


class Recipe(NamedTuple):
    """One case, but for the choices that Hypothesis makes."""

    kind: str
    symbol: Term | None = None  # the argument that the case is about
    change: Callable[[kinds.Table], kinds.Table] | None = None  # to its array
    is_square: bool = False  # of that argument
    design: str = kinds.TALL
    is_slight: bool = False  # of the penalties, which leaves hard data hard
    is_close: bool = False  # of the fit, which shows up the normal equations
    sizes: Sizes | None = None  # of a large case
    unit: float = 1.0  # of every array


def recipes(layout: Roles, effort: Thoroughness) -> list[Recipe]:
    """A wrong formula is plainest on tall data, and lost digits on nearly collinear data, so those come twice."""
    plain = [kinds.TALL, *kinds.DESIGNS, *[kinds.NEARLY_COLLINEAR] * effort.is_exhaustive]
    # Where the design is square, a transpose changes no shape.
    square = Recipe(kinds.WIDE, layout.design, is_square=not layout.is_constraint)
    patterned = list(_patterned(layout))
    if not effort.is_exhaustive:
        patterned = Random(0).sample(patterned, min(len(patterned), effort.each))
    return [
        *(_plain(kind, k) for kind in plain for k in range(effort.each)),
        *[square] * (effort.each // 2),
        *patterned,
        *_extreme(layout, effort),
        *list(_other_forms(layout)) * (effort.each // 4),
        *_long(layout, effort),
        *(_broad(layout, effort) if layout.features.names else ()),
    ]


def _plain(kind: str, k: int) -> Recipe:
    if kind in (kinds.TALL, kinds.WIDE, kinds.INTEGERS):
        return Recipe(kind, design=kind)
    return Recipe(kind, design=kind, is_slight=k % 5 < 3, is_close=k % 3 != 1 and kind != kinds.TIES)


def _patterned(layout: Roles) -> Iterator[Recipe]:
    for symbol, structure in layout.structures.items():
        if not (symbol.is_scalar or structure):
            yield from (Recipe(kinds.PATTERNED, symbol, pattern) for pattern in kinds.PATTERNS)
        if not (ONE in symbol.shape or structure):
            yield from (Recipe(kinds.PATTERNED, symbol, pattern, is_square=True) for pattern in kinds.SQUARE_PATTERNS)


def _extreme(layout: Roles, effort: Thoroughness) -> Iterator[Recipe]:
    for symbol in layout.penalties:
        for place, (value, design) in enumerate(EXTREMES if effort.is_exhaustive else EXTREMES[:5]):
            yield Recipe(
                kinds.EXTREME,
                symbol,
                partial(_with_one, value, place),
                design=design,
                is_close=design == kinds.NEARLY_COLLINEAR,
            )


def _with_one(value: float, place: int, array: kinds.Table) -> kinds.Table:
    changed = array.copy()
    changed.flat[place % array.size] = value
    return changed


def _other_forms(layout: Roles) -> Iterator[Recipe]:
    contract = layout.contract
    if isinstance(contract, FormulaContract):
        return
    yield from (Recipe(DIAGONAL, symbol) for symbol, structure in layout.structures.items() if structure)
    if layout.design:
        yield Recipe(SPARSE, layout.design)
    vectors = [term for term in (*contract.symbols, *contract.results) if term.shape.cols == ONE != term.shape.rows]
    is_linear = contract.objective and not contract.objective.is_kinked
    if is_linear and vectors[1:] == list(contract.results) and vectors[0].shape.rows == layout.samples:
        yield Recipe(COLUMNS, vectors[0])


def _long(layout: Roles, effort: Thoroughness) -> Iterator[Recipe]:
    """Each size in turn is long, while the features stay few."""

    def sizes(name: str, length: int) -> Sizes:
        return dict.fromkeys(layout.names, 3) | layout.sized(2 if layout.is_constraint else 9, 4) | {name: length}

    for name in layout.names:
        if name not in layout.features.names:
            found = _affordable(kinds.LONG, layout, effort, partial(sizes, name), effort.lengths)
            yield from found if effort.is_exhaustive else found[-1:]


def _broad(layout: Roles, effort: Thoroughness) -> Iterator[Recipe]:
    def sizes(ratio: float, breadth: int) -> Sizes:
        samples = 3 if layout.is_constraint else round(ratio * breadth)
        return dict.fromkeys(layout.names, 3) | layout.sized(samples, breadth)

    contract = layout.contract
    can_be_wide = contract.objective and not (contract.objective.is_kinked or layout.is_constraint)
    for ratio in (3, 1 / 3) if can_be_wide and effort.is_exhaustive and layout.samples != layout.features else (3,):
        for recipe in _affordable(kinds.BROAD, layout, effort, partial(sizes, ratio), effort.breadths)[-1:]:
            yield recipe
            if isinstance(contract, FormulaContract) and uses(contract.terms, ops.det, ops.density, Op.PRODUCT):
                yield recipe._replace(unit=2.0**-20)  # A product of so many small numbers underflows.


def _affordable(
    kind: str, layout: Roles, effort: Thoroughness, sizes: Callable[[int], Sizes], choices: tuple[int, ...]
) -> list[Recipe]:
    sides = [side for fact in layout.to_test(kind) for side in fact.sides]
    return [
        Recipe(kind, sizes=at)
        for at in map(sizes, choices)
        if layout.allows(at) and layout.contract.work(at) + work(sides, at) <= effort.budget
    ]
