"""The part of an objective that decides where its optimum lies."""

from collections.abc import Collection
from fractions import Fraction
from functools import lru_cache

from derive import operators as ops
from derive.exact.evaluating.structure import factors, free, plain
from derive.terms import Op, Term, build
from derive.terms.binding import bound_by, transform

PENALTY = build.symbol("‖·‖₁")  # stands for the 1-norm of the variable


@lru_cache(maxsize=256)
def essence(optimum: Term) -> tuple[Term, bool]:
    """An increasing function of the objective, without its constant terms, which are often irrational.

    The flag says that a logarithm was taken, so that this holds only where the objective is positive.
    """
    objective, variables = optimum.args[0], bound_by(optimum)
    if objective.op is ops.norm:
        objective = ops.power(objective, 2)
    logarithm = _logarithm(objective, variables)
    varying = _varying(plain(logarithm or objective), variables)
    if len(variables) == 1:
        varying = transform(varying, lambda node: PENALTY if _is_one_norm(node, variables[0]) else node)
    return plain(varying), logarithm is not None


def _varying(term: Term, variables: Collection[Term]) -> Term:
    if free(term).isdisjoint(variables):
        return build.zero(term.shape)
    if term.op is ops.log and (logarithm := _logarithm(term.args[0], variables)):
        return _varying(plain(logarithm), variables)
    if term.op is Op.ADD:
        return term.with_args(*(_varying(part, variables) for part in term.args))
    moving = [part for part in term.args if not free(part).isdisjoint(variables)]
    is_linear = term.op in (Op.NEG, Op.MUL, Op.SUM) or (term.op is Op.DIV and term.args[1] not in moving)
    if is_linear and len(moving) == 1:
        return term.with_args(*(_varying(part, variables) if part in moving else part for part in term.args))
    return term


def _logarithm(term: Term, variables: Collection[Term]) -> Term | None:
    """log |term| up to a constant, for a product of constants, exponentials and densities."""
    if free(term).isdisjoint(variables):
        return build.number(0)
    match term:
        case Term(ops.exp, [argument]):
            return argument
        case Term(ops.density, [point, mean, spread]) if free(spread).isdisjoint(variables):
            offset = build.sub(point, mean)
            return build.mul(build.number(Fraction(-1, 2)), build.transpose(offset), ops.inverse(spread), offset)
        case Term(Op.PRODUCT, [body, index]) if inner := _logarithm(body, variables):
            return build.summation(inner, index)
        case Term(Op.DIV, [numerator, denominator]) if free(denominator).isdisjoint(variables):
            return _logarithm(numerator, variables)
        case Term(Op.MUL) if not factors(term)[1]:
            found = [inner for factor in factors(term)[0] if (inner := _logarithm(factor, variables))]
            return build.add(*found) if len(found) == len(factors(term)[0]) else None
    return None


def _is_one_norm(term: Term, variable: Term) -> bool:
    match term:
        case Term(ops.one_norm, [argument]) | Term(ops.absolute, [argument]):
            return argument == variable
        case Term(Op.SUM, [Term(ops.absolute, [Term(Op.ENTRY, [vector, place])]), index]):
            return vector == variable and place == index
    return False
