"""Why a stationary point is an optimum: the second-order term, and what keeps it from being negative."""

from collections.abc import Mapping
from dataclasses import dataclass

from derive import operators as ops
from derive.exact import small_witness
from derive.notation import unicode
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involves, summands
from derive.optimise.quadratic.squares import Squares, form
from derive.optimise.quadratic.system import Quadratic
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, InputError, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.statement import nonnegative, positive


@dataclass(frozen=True)
class Curvature:
    """Either each square is not negative, or the Hessian as a whole is semidefinite where the constraints allow."""

    quadratic: Quadratic
    squares: Squares | None
    conditions: tuple[Statement, ...]
    projector: Term | None = None  # onto the null space of the constraints

    def excess(self, changes: Mapping[Term, Term]) -> list[Term]:
        """f(w + h) − f(w) at a stationary w, in one or two equal forms."""
        layout, half = self.quadratic.layout, self.quadratic.factor / Scale.of(2)
        if self.squares:
            parts = (s.of(layout.linear_part(s.residual, changes).term()) for s in self.squares.squares)
            return [sum(parts, Sum(SCALAR)).times(half).term()]
        hessian = self.quadratic.hessian
        middles = [hessian, *([_restricted(hessian, self.projector)] if self.projector else [])]
        return [Sum.letter(form(layout.stacked(changes), middle)).times(half).term() for middle in middles]


def curvature_of(quadratic: Quadratic) -> Curvature:
    """Raises InputError where there can be no optimum."""
    algebra, squares = quadratic.algebra, quadratic.squares
    _check_curved(quadratic)
    if squares and not any(_never_positive(algebra, s.scale.term()) for s in squares.squares):
        scales = [c for square in squares.squares for c in scale_conditions(algebra, square.scale)]
        middles = [c for square in squares.squares for c in middle_conditions(algebra, square.middle)]
        # A sum of squares asks for weights that are not negative. Elsewhere only the total curvature matters.
        if not middles or not (squares.tilt or quadratic.constraints):
            conditions = tuple(dict.fromkeys(scales + middles))
            if not conditions or small_witness([*algebra.facts, *conditions]):
                return Curvature(quadratic, squares, conditions)
    return _as_a_whole(quadratic)


def _as_a_whole(quadratic: Quadratic) -> Curvature:
    algebra, layout, hessian = quadratic.algebra, quadratic.layout, quadratic.hessian
    if algebra.holds(nonnegative(hessian)):
        return Curvature(quadratic, None, ())
    if _never_positive(algebra, hessian):
        raise _no_optimum(quadratic, quadratic.unknowns, curved=True)
    if not quadratic.constraints:
        if not free_symbols(hessian) and not small_witness([nonnegative(hessian)]):
            why = f"the matrix {unicode(hessian)} of the quadratic terms is indefinite"
            raise InputError(f"there is only a saddle point: {why}", quadratic.objective.span)
        return Curvature(quadratic, None, (nonnegative(hessian),))
    limits = layout.matrix(quadratic.bordered, quadratic.unknowns)
    projector = build.sub(build.identity(hessian.shape.rows), build.mul(ops.pinv(limits), limits))
    return Curvature(quadratic, None, (nonnegative(_restricted(hessian, projector)),), projector)


def _restricted(hessian: Term, projector: Term) -> Term:
    return build.mul(projector, hessian, projector)


def _check_curved(quadratic: Quadratic) -> None:
    if not any(row.coefficients for row in quadratic.rows):
        raise _no_optimum(quadratic, quadratic.unknowns, curved=False)
    for unknown, row in zip(quadratic.unknowns, quadratic.rows, strict=True):
        if not any(unknown in limit.coefficients for limit in quadratic.limits):
            own = row.coefficients.get(unknown)
            if own is None or _never_positive(quadratic.algebra, own.term()):
                raise _no_optimum(quadratic, (unknown,), curved=own is not None)


def _never_positive(algebra: Expander, term: Term) -> bool:
    return algebra.holds(nonnegative(build.neg(term)))


def _no_optimum(quadratic: Quadratic, unknowns: tuple[Term, ...], curved: bool) -> InputError:
    parts = {part: sign for sign, part in summands(quadratic.objective, unknowns) if involves(part, unknowns)}
    names = " and ".join(map(unicode, unknowns))
    if not parts:
        return InputError(f"the objective does not depend on {names}", quadratic.objective.span)
    culprit = max(parts, key=lambda part: (quadratic_degree(part, unknowns), parts[part] != quadratic.sign))
    goal, way, other = ("minimum", "down", "maximise") if quadratic.sign > 0 else ("maximum", "up", "minimise")
    if curved:
        why = f"with {unicode(culprit)} the objective curves {way}ward in {names}; did you mean to {other} it?"
    else:
        why = f"{unicode(culprit)} is linear in {names}, and no quadratic term bounds it"
    return InputError(f"there is no {goal}: {why}", culprit.span)


def scale_conditions(algebra: Expander, scale: Scale) -> list[Statement]:
    if algebra.holds(nonnegative(scale.term())):
        return []
    doubtful = [(atom, k) for atom, k in scale.powers if k % 2 and not algebra.holds(nonnegative(atom))]
    if scale.number < 0:
        return [nonnegative(scale.term())]
    return [nonnegative(atom) if k > 0 else positive(atom) for atom, k in doubtful]


def middle_conditions(algebra: Expander, middle: Term | None) -> list[Statement]:
    if middle is None:
        return []
    needed = positive(middle.args[0]) if middle.op is ops.inverse else nonnegative(middle)
    return [] if algebra.holds(needed) else [needed]
