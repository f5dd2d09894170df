"""Blocks, unit vectors and the vector of ones."""

from derive.operators.symbols import I_m, I_n, all_ones, e_i, n, one, vanishes
from derive.terms import Shape, Size
from derive.terms.build import add, block, identity, mul, ones, transpose, zero
from derive.terms.rule import Rule
from derive.terms.statement import equal

_both = Size.of("m") + Size.of("n")
_top, _bottom = block([[I_m], [zero(Shape.of("n", "m"))]]), block([[zero(Shape.of("m", "n"))], [I_n]])

BLOCKS = [
    Rule("blocks", statement, "Block matrices multiply block by block.")
    for statement in (
        equal(mul(transpose(_top), _top), I_m),
        equal(mul(transpose(_bottom), _bottom), I_n),
        vanishes(mul(transpose(_top), _bottom)),
        equal(add(mul(_top, transpose(_top)), mul(_bottom, transpose(_bottom))), identity(_both)),
    )
]
BLOCKS_OF_ONES = Rule("blocks", equal(ones(_both), block([[ones("m")], [all_ones]])), "Ones stack to ones.")
ONES = Rule("ones", equal(mul(transpose(all_ones), all_ones), n), "1ᵀ1 = n.")
UNIT = Rule("unit", equal(mul(transpose(e_i), e_i), one), "A unit vector has length 1.")
UNIT_ONES = Rule("ones", equal(mul(transpose(all_ones), e_i), one), "Each entry of the vector of ones is 1.")
