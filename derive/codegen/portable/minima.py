"""The statements that minimise a lowered quadratic: by QR of its squares, or by Cholesky of its matrix."""

from collections.abc import Sequence
from typing import NamedTuple

from derive.codegen.code import Binding, Code, call, joined
from derive.codegen.lines import quoted
from derive.codegen.lowering import Stacked
from derive.codegen.parts import Part
from derive.codegen.portable.function import Function
from derive.codegen.portable.printer import by_factor, damping_blocks, design_matrix
from derive.optimise.quadratic import layout as layouts
from derive.terms import ONE, Shape, Size, build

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

    def moved(self, move: Code) -> Code:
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


def fitted(q: Code, r: Code, target: Code, tilt: Code | None) -> Code:
    """The minimum of ‖QRz − target‖² − 2 tiltᵀz."""
    right = q.attribute(".T").times("@", target)
    return solved(r, joined([(False, right), (False, solved(r.attribute(".T"), tilt))]) if tilt else right)


def stacked_minimum(
    function: Function, stacked: Stacked, lengths: Sequence[Size], columns: Size, may_be_flat: bool
) -> Code:
    printer, tilt = function.printer, None
    blocks = [*stacked.blocks, *damping_blocks(stacked.damping, lengths)]
    blocks = blocks or [Part((None,) * len(lengths), build.zero(Shape(ONE, columns)))]
    a, b = function.assign("A", printer.designs(blocks, lengths)), printer.targets(blocks, columns)
    b = function.assign("b", b) if blocks[1:] else b
    if any(stacked.tilt):
        tilts = (t or build.zero(Shape(length, columns)) for t, length in zip(stacked.tilt, lengths, strict=True))
        tilt = printer.flat(layouts.joined([[each] for each in tilts]))
    within = feasible(function, stacked.constraints, lengths, columns)
    rows = Code(f"np.concat([{a.text} @ {within.free.text}, {within.settled(a)}])") if within else a
    q, r = function.factor("QR", rows, NOT_UNIQUE)
    for block in blocks if may_be_flat else ():
        require_own_curvature(function, block, lengths, r, within)
    if not within:
        return fitted(q, r, b, tilt)
    above = q.attribute(f"[: {a.text}.shape[0], :]")
    return within.moved(fitted(above, r, within.rest(a, b), tilt and within.free.times("@", tilt)))


def require_own_curvature(
    function: Function, block: Part, lengths: Sequence[Size], r: Code, within: Feasible | None = None
) -> None:
    printer, middle = function.printer, block.middle
    if middle and printer.is_raised(middle):
        design = printer.scaled(block.scale, printer.dense(design_matrix(block, lengths)))
        turned = (design.times("@", within.free) if within else design).attribute(".T")
        moves = function.assign("moves", solved(r.attribute(".T"), turned).attribute(".T"))
        require_little_raised(function, printer.whitened(middle, moves), moves, printer.dense(middle).times("@", moves))


def require_little_raised(function: Function, whitened: Code, moves: Code, weighted: Code) -> None:
    """A singular weight is raised by its rounding. That must give little of the curvature, which is 1 for each move."""
    excess = f"{whitened.within(Binding.ATOM)} ** 2 - {moves.times('*', weighted).text}"
    function.require(f"({excess}).sum() < 0.25", NOT_UNIQUE)


def definite_minimum(function: Function, matrix: Code, target: Code, within: Feasible) -> Code:
    """Of zᵀAz/2 − bᵀz, where A need be definite only along the constraints."""
    a, free = function.assign("A", matrix), within.free.text
    along = f"{free} @ {a.text} @ {free} + {within.basis.text} @ ({within.settled(a)})"
    factor = function.assign("L", call("cholesky", along, quoted(NOT_UNIQUE)))
    move = by_factor(factor, within.free.times("@", within.rest(a, target)))
    return within.moved(function.assign("move", move) if len(move.text) > 90 else move)
