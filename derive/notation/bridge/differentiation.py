"""SymPy's derivative by a matrix, asked for in pieces that it gets right. Of a sum of scalars it would give 0."""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixExpr

from derive.notation.symbolic import Operation


def derivative(function: Any, variable: Any) -> Any:
    """A gradient, or a Jacobian with a row for each output. None where SymPy cannot find it.

    The function is as `to_sympy` writes it, with every 1×1 product inside a trace.
    """
    constants = {part: sp.MatrixSymbol(sp.Dummy().name, *part.shape) for part in _opaque(function, variable)}
    found = _chain_rule(function.xreplace(constants), variable)
    return None if found is None else found.xreplace({symbol: part for part, symbol in constants.items()})


def _opaque(function: Any, variable: Any) -> list[Any]:
    """The constant matrices that are more than sums and products, such as diag(c). SymPy need not look into them."""
    clear = sp.MatrixSymbol | sp.MatAdd | sp.MatMul | sp.Transpose | sp.Identity | sp.ZeroMatrix
    return [part for part in function.atoms(MatrixExpr) if not (isinstance(part, clear) or part.has(variable))]


def _chain_rule(function: Any, variable: Any) -> Any:
    """For f(t₁, t₂, …), where each tₖ is one trace, the derivative is Σ (∂f/∂tₖ) ∇tₖ."""
    if function.is_Matrix:
        found = _of_product(function, variable)
        return found.T if found is not None and variable.is_Matrix else found
    function = function.replace(_is_norm, _as_root)
    letters = {trace: sp.Dummy() for trace in function.atoms(sp.Trace) if trace.has(variable)}
    outer = function.xreplace(letters)
    if not variable.is_Matrix:
        total = outer.diff(variable)
    elif outer.has(variable):
        return None
    else:
        total = sp.ZeroMatrix(*variable.shape)
    for trace, letter in letters.items():
        if (inner := _of_product(trace.arg if trace.arg.shape == (1, 1) else trace, variable)) is None:
            return None
        total += outer.diff(letter) * (sp.Trace(inner) if inner.is_Matrix and not variable.is_Matrix else inner)
    return total.xreplace({letter: trace for trace, letter in letters.items()})


def _of_product(value: Any, variable: Any) -> Any:
    """Only sums and products may hold the variable."""
    clear = sp.MatrixSymbol | sp.MatAdd | sp.MatMul | sp.Transpose | sp.Symbol
    inside = value.arg if isinstance(value, sp.Trace) else value
    if any(part.has(variable) and not isinstance(part, clear) for part in sp.preorder_traversal(inside)):
        return None
    return value.diff(variable)


def _is_norm(part: Any) -> bool:
    return isinstance(part, Operation) and part.operation == "Norm" and len(part.operands) == 1


def _as_root(norm: Any) -> Any:
    (inside,) = norm.operands
    return sp.sqrt(sp.Trace(inside.T * inside) if inside.is_Matrix else inside**2)
