"""SymPy's sums, products and powers, put back in the form that a person writes: y − Xw, XᵀX + λI, n/2."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from derive.notation.bridge.atoms import bracketed
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, product

Tree = Callable[[Any], Node]
_NORM_LABELS = {"2": "F", "1": "1", "inf": "inf", "spectral": "op"}


def convert(value: Any, tree: Tree) -> Node | None:
    if isinstance(value, sp.Add):
        return Node(Kind.ADD, tuple(map(tree, sorted(value.args, key=_place_in_sum))))
    if isinstance(value, sp.Mul) or (isinstance(value, sp.Pow) and _is_below(value)):
        return _product(_factors(value), tree)
    if isinstance(value, sp.Pow | sp.MatPow):
        return Node(Kind.POWER, (bracketed(tree(value.base)), tree(value.exp)))
    return None


def norm(inner: Node, kind: str) -> Node:
    return Node(Kind.NORM, (inner, Node(Kind.NAME, data=Name(_NORM_LABELS[kind]))))


def _factors(value: Any) -> list[Any]:
    if not isinstance(value, sp.Mul):
        return [value]
    return [part for factor in value.args for part in ([factor] if factor.is_Matrix else _factors(factor))]


def _is_negative(factors: list[Any]) -> bool:
    return sum(bool(factor.is_Number and factor.is_negative) for factor in factors) % 2 == 1


def _place_in_sum(term: Any) -> tuple[bool, ...]:
    """What is subtracted comes last, and before it numbers, multiples of I and weighted terms. A misfit leads."""
    factors = _factors(term)
    is_identity = any(isinstance(factor, sp.Identity) for factor in factors)
    is_weighted = any(factor.is_Symbol for factor in factors)
    return _is_negative(factors), term.is_Number, is_identity, is_weighted, term.is_Matrix or not term.has(sp.MatAdd)


def _place_in_product(scalar: Any) -> tuple[bool, ...]:
    """Sizes come before other symbols, and symbols before the rest: 2πnλ(1 − α)."""
    return not scalar.is_Atom, scalar.is_Symbol, not scalar.is_integer


def _is_below(factor: Any) -> bool:
    return isinstance(factor, sp.Pow) and factor.is_commutative and factor.exp.is_Number and factor.exp.is_negative


def _product(factors: list[Any], tree: Tree) -> Node:
    numbers = [abs(factor) for factor in factors if factor.is_Number]
    others = [factor for factor in factors if not factor.is_Number]
    matrices = [factor for factor in others if factor.is_Matrix or not factor.is_commutative]
    scalars = sorted((factor for factor in others if factor not in matrices), key=_place_in_product)
    after = [factor for factor in scalars if isinstance(factor, sp.log | sp.exp)] + matrices
    scalars = [factor for factor in scalars if factor not in after]
    above = [each.p if each.is_Rational else each for each in numbers] + [s for s in scalars if not _is_below(s)]
    below = [each.q for each in numbers if each.is_Rational]
    below += [sp.Pow(s.base, -s.exp, evaluate=s.exp == -1) for s in scalars if _is_below(s)]
    top, bottom = ([bracketed(tree(each)) for each in side if each != 1] for side in (above, below))
    if bottom:
        top = [Node(Kind.FRACTION, (product(top or [tree(1)]), product(bottom)))]
    node = product([*top, *(_matrix_factor(each, matrices, tree) for each in after)] or [tree(1)])
    return Node(Kind.NEG, (node,)) if _is_negative(factors) else node


def _matrix_factor(factor: Any, others: list[Any], tree: Tree) -> Node:
    """SymPy spreads (y − Xw)ᵀ into yᵀ − wᵀXᵀ. Beside y − Xw it is gathered again."""
    for other in others if isinstance(factor, sp.MatAdd) else ():
        if isinstance(other, sp.MatAdd) and _plainness(other) > _plainness(factor) and factor == other.T:
            return Node(Kind.FUNCTION, (bracketed(tree(other)),), "transpose")
    return bracketed(tree(factor))


def _plainness(factor: Any) -> tuple[bool, int]:
    return factor.cols == 1, -factor.count(sp.Transpose)
