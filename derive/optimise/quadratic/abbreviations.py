"""The names that a textbook gives to the long matrices of a closed form."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from derive import operators as ops
from derive.optimise.quadratic.squares import is_diagonal
from derive.prover.products import Product, Sum, Word
from derive.terms import Op, Term, build
from derive.terms.binding import free_symbols, transform

Namer = Callable[..., str]  # the first of some names that is still free


class Abbreviations:
    """A matrix keeps its name, however often it is asked for."""

    def __init__(self, name: Namer) -> None:
        self._name = name
        self._named: dict[Term, Term] = {}

    def of(self, matrix: Term, *names: str) -> Term:
        if matrix not in self._named:
            self._named[matrix] = build.named(self._name(*names), matrix)
        return self._named[matrix]

    def with_projectors(self, formula: Term) -> Term:
        """I − 11ᵀ/n is the centring matrix C, and I − Z(ZᵀZ)⁻¹Zᵀ the residual maker M."""

        def named(node: Term) -> Term:
            match node:
                case Term(Op.ADD, [Term(Op.IDENTITY), Term(Op.NEG, [Term(Op.MUL)])]):
                    return self.of(node, *("MN" if free_symbols(node) else "CHJ"))
            return node

        return transform(formula, named)

    def with_weights(self, total: Sum) -> Sum:
        """A product of diagonal matrices, such as diag(σ)⁻¹diag(σ)⁻¹, is the weight matrix W."""
        products = []
        for scale, word in total.products:
            powers = ((build.mul(*self._shorter(a.args)) if a.op is Op.MUL else a, k) for a, k in scale.powers)
            products.append(Product(replace(scale, powers=tuple(powers)), self._shorter(word)))
        return Sum.of(total.shape, products)

    def _shorter(self, word: Word) -> Word:
        letters: list[Term] = []
        for are_diagonal, group in groupby(word, is_diagonal):
            run = list(group)
            letters += [self.of(build.mul(*run), "W", "D", "Omega")] if are_diagonal and run[1:] else run
        return tuple(letters)


def with_powers(formula: Term) -> Term:
    """KK is K²."""

    def joined(node: Term) -> Term:
        if node.op is not Op.MUL:
            return node
        runs = ((factor, len(list(run))) for factor, run in groupby(node.args))
        return build.mul(*(ops.power(factor, k) if k > 1 else factor for factor, k in runs))

    return transform(formula, joined)
