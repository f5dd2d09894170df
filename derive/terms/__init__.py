"""Immutable typed expressions, their shapes, and statements about them."""

from derive.terms.errors import InputError, LimitError, Misfit, ShapeError, Span, UndefinedFunction, UnsettledShapes
from derive.terms.sizes import ONE, SCALAR, Shape, Size
from derive.terms.statement import Relation, Statement
from derive.terms.term import AnyOp, Op, Term

__all__ = [
    "ONE",
    "SCALAR",
    "AnyOp",
    "InputError",
    "LimitError",
    "Misfit",
    "Op",
    "Relation",
    "Shape",
    "ShapeError",
    "Size",
    "Span",
    "Statement",
    "Term",
    "UndefinedFunction",
    "UnsettledShapes",
]
