"""SymPy's derivatives and roots, asked for in pieces that it gets right.

By a matrix it differentiates any sum of scalars to 0, and its `solve` breaks the matrices inside a scalar.
"""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixExpr

from derive.notation.symbolic import Operation

_CLEAR = sp.Symbol | sp.MatrixSymbol | sp.Identity | sp.ZeroMatrix | sp.MatAdd | sp.MatMul | sp.Transpose


def derivative(function: Any, variable: Any) -> Any:
    """A gradient, or a Jacobian with a row for each output. None where SymPy cannot find it.

    The function is as `to_sympy` writes it, with every 1×1 product inside a trace.
    """
    constants = {part: sp.MatrixSymbol(sp.Dummy().name, *part.shape) for part in _opaque(function, variable)}
    found = _chain_rule(function.xreplace(constants), variable)
    return None if found is None else found.xreplace({symbol: part for part, symbol in constants.items()})


def root(expression: Any, variable: Any) -> Any:
    """The value of a scalar variable that makes the expression 0. None unless SymPy finds exactly one."""
    letters = {part: sp.Dummy() for part in expression.atoms(sp.Trace, Operation) if not part.has(variable)}
    roots = sp.solve(expression.xreplace(letters), variable)
    return roots[0].xreplace({letter: part for part, letter in letters.items()}) if len(roots) == 1 else None


def tidy_derivatives(function: Any, variable: Any) -> list[Any]:
    """The first two of a function of one number, each in the shortest of a few forms."""
    first = function.diff(variable)
    return [_tidy(each, variable) for each in (first, first.diff(variable))]


def _tidy(expression: Any, variable: Any) -> Any:
    """Over one divisor, the terms with the same exponential are collected, so that they cancel only on paper."""
    whole = sp.factor(expression)
    above, below = sp.fraction(whole)
    exponentials = sorted((each for each in above.atoms(sp.exp) if each.has(variable)), key=sp.default_sort_key)
    collected = sp.collect(sp.expand_mul(above), exponentials) / below
    is_one_fraction = exponentials and any(each.is_Add for each in sp.Mul.make_args(below))
    return sp.factor_terms(min(collected, whole, *([] if is_one_fraction else [expression]), key=sp.count_ops))


def _opaque(function: Any, variable: Any) -> list[Any]:
    """The constant matrices that are more than sums and products, such as diag(c). SymPy need not look into them."""
    return [part for part in function.atoms(MatrixExpr) if not (isinstance(part, _CLEAR) or part.has(variable))]


def _chain_rule(function: Any, variable: Any) -> Any:
    """For f(t₁, t₂, …), where each tₖ is one trace, the derivative is Σ (∂f/∂tₖ) ∇tₖ."""
    if function.is_Matrix:
        found = _of_product(function, variable)
        return found.T if found is not None and variable.is_Matrix else found
    function = function.replace(lambda part: _is_norm(part) and part.has(variable), _as_root)
    letters = {trace: sp.Dummy() for trace in function.atoms(sp.Trace) if trace.has(variable)}
    outer = function.xreplace(letters)
    if not variable.is_Matrix:
        total = outer.diff(variable)
    elif outer.has(variable):
        return None
    else:
        total = sp.ZeroMatrix(*variable.shape)
    weight = sp.Dummy()  # differentiated along, so that it multiplies each term
    for trace, letter in letters.items():
        if (inner := _of_product(weight * trace.arg, variable, traced=True)) is None:
            return None
        total += inner.xreplace({weight: outer.diff(letter)})
    return total.xreplace({letter: trace for trace, letter in letters.items()})


def _of_product(matrix: Any, variable: Any, traced: bool = False) -> Any:
    """Of a matrix, or of its trace. Only sums and products may hold the variable."""
    if any(part.has(variable) and not isinstance(part, _CLEAR) for part in sp.preorder_traversal(matrix)):
        return None
    if not variable.is_Matrix:
        return sp.Trace(matrix.diff(variable)) if traced else matrix.diff(variable)
    return (sp.Trace(matrix) if traced and matrix.shape != (1, 1) else matrix).diff(variable)


def _is_norm(part: Any) -> bool:
    return isinstance(part, Operation) and part.operation == "Norm" and len(part.operands) == 1


def _as_root(norm: Any) -> Any:
    (inside,) = norm.operands
    return sp.sqrt(sp.Trace(inside.T * inside) if inside.is_Matrix else inside**2)
