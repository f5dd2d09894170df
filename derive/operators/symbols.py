"""The symbols in which rules are written. Each stands for any value of its shape."""

from derive.terms import Relation, Statement, Term
from derive.terms.build import identity, number, ones, size, symbol, unit, zero

A, B = symbol("A", "n", "n"), symbol("B", "n", "n")
G = symbol("G", "m", "m")
X, Y = symbol("X", "m", "n"), symbol("Y", "m", "n")
Z = symbol("Z", "n", "k")
u, v = symbol("u", "n"), symbol("v", "n")
a, b = symbol("a"), symbol("b")
n, one = size("n"), number(1)
I_m, I_n = identity("m"), identity("n")
e_i, all_ones = unit("i", "n"), ones("n")


def vanishes(term: Term) -> Statement:
    return Statement(term, Relation.EQUAL, zero(term.shape))


def at_least(left: Term, right: Term) -> Statement:
    return Statement(left, Relation.AT_LEAST, right)
