"""Identities, one of them only cited, and no code."""

from derive import Derivation

d = Derivation("Rank-one updates", given=["A: n x n", "u: n", "v: n"])
d.step("(A + u v')^{-1} = A^{-1} - A^{-1} u v' A^{-1} / (1 + v' A^{-1} u)", "Multiply out.")
d.cite("det(A + u v') = det(A) (1 + v' A^{-1} u)", "The determinant changes by a factor.", "the determinant lemma")
