"""The logarithm of a likelihood, written as a sum."""

from collections.abc import Sequence

from derive import operators as ops
from derive.operators.densities import log_density
from derive.optimise.algebra.expander import Expander, involves, involving, whole_exponent
from derive.optimise.algebra.factoring import bracketed
from derive.optimise.covariance.likelihood import covariance_unknowns
from derive.prover.products import Scale, Sum
from derive.terms import SCALAR, Op, Statement, Term, build
from derive.terms.binding import transform
from derive.terms.statement import positive


def is_density(term: Term, unknowns: Sequence[Term]) -> bool:
    """Whether the term is a product in which an unknown stands in an exponential, or in a factor for each sample."""
    if term.op in (ops.exp, ops.density, Op.PRODUCT):
        return involves(term, unknowns)
    return term.op in (Op.MUL, Op.DIV, Op.NAMED) and any(is_density(a, unknowns) for a in term.args)


def definite_covariances(algebra: Expander, term: Term, unknowns: Sequence[Term]) -> list[Statement]:
    """What a density says of its covariance S or σ²S, where the facts do not: that S is positive definite.

    So is an unknown matrix whose determinant is taken.
    """
    found = list(map(positive, covariance_unknowns(term, unknowns)))
    for node in (node for node in term.walk() if node.op is ops.density):
        scale, word = bracketed(algebra, algebra.expand(node.args[2], involving(unknowns))).products[0]
        matrix = build.mul(*word) if word and involves(scale.term(), unknowns) else node.args[2]
        if word and not involves(matrix, unknowns):
            found.append(positive(matrix.args[0] if matrix.op is ops.inverse else matrix))
    return [fact for fact in found if not algebra.holds(fact)]


def with_logs_expanded(algebra: Expander, term: Term, unknowns: Sequence[Term]) -> Term:
    """Each logarithm of a product, a power, a determinant or a density that holds an unknown is written as a sum."""

    def log(node: Term) -> Sum:
        match node:
            case _ if not involves(node, unknowns):
                return Sum(SCALAR) if node == build.number(1) else Sum.letter(ops.log(node))
            case Term(Op.NAMED, [body, *_]):
                return log(body)
            case Term(Op.MUL, factors) if all(factor.is_scalar for factor in factors):
                constants = [factor for factor in factors if not involves(factor, unknowns)]
                parts = [build.mul(*constants)] if constants else []
                return sum(map(log, parts + [f for f in factors if f not in constants]), Sum(SCALAR))
            case Term(Op.DIV, [above, below]):
                return log(above) - log(below)
            case Term(ops.inverse, [argument]):
                return -log(argument)
            case Term(ops.power, [base, exponent]) if base.op not in ops.NORMS or whole_exponent(node) != 2:
                return algebra.multiply(algebra.expand(exponent), log(base))
            case Term(ops.exp, [argument]):
                return algebra.expand(argument)
            case Term(Op.PRODUCT, [body, index]):
                return Sum.letter(build.summation(log(body).term(), index))
            case Term(ops.det, [matrix]):
                return log_det(matrix)
            case Term(ops.density):
                factor, total = log_density(*node.args).args
                return algebra.multiply(algebra.expand(factor), sum(map(readable, total.args), Sum(SCALAR)))
        return Sum.letter(ops.log(node))

    def readable(summand: Term) -> Sum:
        match summand:
            case Term(ops.log, [Term(ops.det, [matrix])]):
                return log_det(matrix)
            case Term(Op.MUL, [_, Term(ops.inverse, [spread]), residual]):
                return _distance(algebra, residual, spread)
        return algebra.expand(summand)

    def log_det(matrix: Term) -> Sum:
        """log det(cRS) = n log c + log det R + log det S, where R or S holds an unknown."""
        scale, word = bracketed(algebra, algebra.expand(matrix, involving(unknowns))).products[0]
        scaled = algebra.multiply(algebra.expand(build.size(matrix.shape.rows)), log(scale.term()))
        splits = all(letter.shape.is_square for letter in word) and any(involves(letter, unknowns) for letter in word)
        factors = word if splits or not word else [build.mul(*word)]
        return sum((Sum.letter(ops.log(ops.det(factor))) for factor in factors), scaled)

    def change(node: Term) -> Term:
        return log(node.args[0]).term().at(node.span) if node.op is ops.log and involves(node, unknowns) else node

    return transform(term, change)


def _distance(algebra: Expander, residual: Term, spread: Term) -> Sum:
    """rᵀS⁻¹r, as a squared norm where S is a multiple of the identity."""
    precision = algebra.inverse(algebra.expand(spread, lambda term: term.op is Op.NAMED))
    if scale := precision.multiple_of_identity:
        length = Scale.of(residual if residual.is_scalar else ops.norm(residual))
        return Sum.identity(SCALAR).times(scale * length**2)
    return algebra.multiply(Sum.letter(build.transpose(residual)), precision, Sum.letter(residual))
