"""The statements that minimise a lowered quadratic: by QR of its squares, or by Cholesky of its matrix."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from derive.codegen.code import Code, call, joined
from derive.codegen.lines import quoted
from derive.codegen.lowering import Stacked
from derive.codegen.parts import Part
from derive.codegen.portable.function import Function
from derive.codegen.portable.printer import PortablePrinter, by_factor, concatenated, damping_blocks, height_of
from derive.optimise.quadratic import layout as layouts
from derive.terms import ONE, Shape, Size, Term, build

NOT_UNIQUE = "there is no unique optimum"


class Feasible(NamedTuple):
    """The points that meet Cz = d are `start` plus the range of the projection `free`. `basis` spans the rest."""

    basis: Code
    start: Code
    free: Code

    @staticmethod
    def of(function: Function, rows: Code, target: Code) -> "Feasible":
        u, t = function.factor("UT", rows.attribute(".T"), "the constraints must be independent")
        start, free = map(function.names.fresh, ("start", "free"))
        point = u.times("@", solved(t.attribute(".T"), target)).text
        function.add(f"{start}, {free} = {point}, np.eye({u.text}.shape[0]) - {u.text} @ {u.text}.T")
        return Feasible(u, Code(start), Code(free))

    def settled(self, matrix: Code) -> str:
        """Rows as large as the matrix, which take up the directions that the constraints settle."""
        return f"np.max(abs({matrix.text})) * {self.basis.text}.T"

    def rest(self, matrix: Code, target: Code) -> Code:
        return joined([(False, target), (True, matrix.times("@", self.start))])

    def moved(self, function: Function, move: Code) -> Code:
        move = function.assign("move", move) if len(move.text) > 80 else move
        return joined([(False, self.start), (False, self.free.times("@", move))])


def feasible(
    function: Function, constraints: Sequence[Part], lengths: Sequence[Size], columns: Size
) -> Feasible | None:
    if not constraints:
        return None
    printer = function.printer
    return Feasible.of(function, printer.designs(constraints, lengths), printer.targets(constraints, columns))


def solved(triangle: Code, right: Code) -> Code:
    return call("np.linalg.solve", triangle, right)


class Rows(NamedTuple):
    """Some rows of a design. `weigh` multiplies them by a weight of size 1, if they still need one."""

    height: Size
    weigh: Callable[[Code], Code] | None = None


def fitted(
    function: Function, design: Code, rows: Sequence[Rows], target: Code, tilt: Code | None, is_longer: bool = False
) -> Code:
    """The minimum of ‖design·z − target‖² − 2 tiltᵀz. If the design `is_longer`, its last rows have the target 0."""
    (q, r), size, factor = function.factor("QR", design, NOT_UNIQUE), function.names.size, None
    ends = list(accumulate((each.height for each in rows), initial=Size()))
    if any(each.weigh for each in rows):
        # In the basis Q the design is perfectly conditioned, so the weighted normal equations lose nothing by it.
        spans = [f"{size(start)}:{size(end)}".removeprefix("0") for start, end in pairwise(ends)]
        spans += [f"{size(ends[-1])}:"] * is_longer
        pieces = [q.attribute(f"[{span}, :]") for span in spans] if spans[1:] else [q]
        weighed = (each.weigh(piece) if each and each.weigh else piece for each, piece in zip_longest(rows, pieces))
        left, q = q, function.assign("WQ", concatenated(list(weighed)))
        factor = function.assign("L", call("cholesky", f"{left.text}.T @ {q.text}", quoted(NOT_UNIQUE), "floor=1.0"))
    right = q.attribute(f"[:{size(ends[-1])}, :].T" if is_longer else ".T").times("@", target)
    right = joined([(False, right), (False, solved(r.attribute(".T"), tilt))]) if tilt else right
    return solved(r, by_factor(factor, right) if factor else right)


def stacked_minimum(function: Function, stacked: Stacked, lengths: Sequence[Size], columns: Size) -> Code:
    printer, tilt = function.printer, None
    blocks = [*stacked.blocks, *damping_blocks(stacked.damping, lengths)]
    blocks = blocks or [Part((None,) * len(lengths), build.zero(Shape(ONE, columns)))]
    a, b = function.assign("A", printer.designs(blocks, lengths)), printer.targets(blocks, columns)
    b = function.assign("b", b) if blocks[1:] else b
    if any(stacked.tilt):
        tilts = (t or build.zero(Shape(length, columns)) for t, length in zip(stacked.tilt, lengths, strict=True))
        tilt = printer.flat(layouts.joined([[each] for each in tilts]))
    rows = [Rows(height_of(block), _weighing(printer, block.middle)) for block in blocks]
    if not (within := feasible(function, stacked.constraints, lengths, columns)):
        return fitted(function, a, rows, b, tilt)
    design = Code(f"np.concat([{a.text} @ {within.free.text}, {within.settled(a)}])")
    tilt = tilt and within.free.times("@", tilt)
    return within.moved(function, fitted(function, design, rows, within.rest(a, b), tilt, is_longer=True))


def _weighing(printer: PortablePrinter, middle: Term | None) -> Callable[[Code], Code] | None:
    if middle is None or not printer.has_no_root(middle):
        return None
    return lambda rows: printer.unit_weight(middle).times("@", rows)


def definite_minimum(function: Function, matrix: Code, target: Code, within: Feasible) -> Code:
    """Of zᵀAz/2 − bᵀz, where A need be definite only along the constraints."""
    a, free = function.assign("A", matrix), within.free.text
    along = f"{free} @ {a.text} @ {free} + {within.basis.text} @ ({within.settled(a)})"
    factor = function.assign("L", call("cholesky", along, quoted(NOT_UNIQUE)))
    return within.moved(function, by_factor(factor, within.free.times("@", within.rest(a, target))))
