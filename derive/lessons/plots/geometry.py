"""Least squares as a projection on the span of the columns."""

from collections.abc import Iterator

import numpy as np

from derive import operators as ops
from derive.audit.case import Array
from derive.lessons.model import Plot, Series
from derive.lessons.plots.specimen import case_of, has_fixed_size, solution, squares_of, value
from derive.lessons.programs import Programs
from derive.notation import unicode
from derive.report.text import paragraph
from derive.script import Derivation
from derive.terms import Op, Term, build
from derive.terms.binding import unfold

_X, _Y = np.array([[2.0, 0], [1, 1], [0, 2]]), np.array([1.0, 5, 1])
_VIEW = np.array([[1, 0.45, 0], [0, 0.5, 1]])  # oblique, with the plane lying flat


def projection(derivation: Derivation, programs: Programs) -> Iterator[Plot]:
    """For one plain square ‖y − Xw‖², or else for a hat matrix."""
    for problem in derivation.problems[:1]:
        if (squares := squares_of(problem)) and len(squares.blocks) == 1 and not any(squares.damping):
            block = squares.blocks[0]
            X, y = block.design[0], block.target
            if X and y and [symbol for _, symbol in problem.parameters] in ([X, y], [y, X]) and not has_fixed_size([X]):
                (w,) = solution(problem, programs, case_of({X: _X, y: _Y}))
                yield _drawn(X, y, build.mul(X, problem.unknowns[0]), _X @ w)
    for hat in (node for step in derivation.steps for claim in step.claims for node in claim.sides):
        if X := _projected_on(unfold(hat)):
            y = build.symbol("y", X.shape.rows)
            yield _drawn(X, y, build.mul(hat, y), value(hat, case_of({X: _X})) @ _Y)


def _projected_on(term: Term) -> Term | None:
    """X, if the term is X(XᵀX)⁻¹Xᵀ."""
    X = term.args[0] if term.op is Op.MUL else term
    if X.op is not Op.SYMBOL or X.shape.is_square or not X.shape.cols.names or has_fixed_size([X]):
        return None
    turned = build.transpose(X)
    return X if term == build.mul(X, ops.inverse(build.mul(turned, X)), turned) else None


def _drawn(X: Term, y: Term, fit: Term, fitted: Array) -> Plot:
    frame, triangle = np.linalg.qr(np.column_stack([_X, _Y]))
    frame = frame * np.sign(np.diag(triangle))

    def series(label: str, style: str, *points: Array) -> Series:
        across, up = _VIEW @ frame.T @ np.column_stack(points)
        return Series(label, list(across), list(up), style)  # type: ignore[arg-type]

    origin, residual = np.zeros(3), _Y - fitted
    corners = [frame @ [a, b, 0] for a, b in ((-1.2, -0.9), (4.6, -0.9), (4.6, 3.9), (-1.2, 3.9))]
    back, up = -0.4 * fitted / np.linalg.norm(fitted), 0.4 * residual / np.linalg.norm(residual)
    return Plot(
        "projection",
        paragraph(
            "The fit ",
            fit,
            " is the point of the plane that is nearest to ",
            y,
            ". The plane is spanned by the columns of ",
            X,
            ", and the residual meets it at a right angle.",
        ).text,
        "A vector rises out of a plane. Its shadow is the fit, and the residual joins the two at a right angle.",
        (
            series("", "region", *corners),
            series("column 1", "faint", origin, _X[:, 0]),
            series("column 2", "faint", origin, _X[:, 1]),
            series("", "faint", fitted + back, fitted + back + up, fitted + up),
            series(unicode(y), "arrow", origin, _Y),
            series(unicode(fit), "arrow", origin, fitted),
            series("residual", "dashed", fitted, _Y),
        ),
    )
