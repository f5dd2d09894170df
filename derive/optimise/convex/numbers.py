"""Formulas in one number T and entries of the data: their derivatives, and their coefficients."""

from functools import lru_cache, reduce
from operator import truediv

from derive import operators as ops
from derive.notation import read, to_sympy
from derive.optimise.algebra.expander import Expander, involves
from derive.optimise.algebra.factoring import bracketed
from derive.prover.products import Product, Scale, Sum
from derive.terms import SCALAR, Op, Term, build
from derive.terms.binding import substitute, unfold

T = build.symbol("t ")  # The variable of a summand. The space keeps it apart from any symbol of the user's.
_ARITHMETIC = (Op.NUMBER, Op.PI, Op.ADD, Op.NEG, Op.MUL, Op.DIV, ops.power, ops.exp, ops.log)
_PLAIN = Expander(())


def with_stand_ins(term: Term, data: dict[Term, Term]) -> Term:
    """Each number that is read from the data becomes a symbol. `data` keeps the symbol of each."""
    if term == T or involves(term, [T]) or (term.op in _ARITHMETIC and all(arg.is_scalar for arg in term.args)):
        return term.with_args(*(with_stand_ins(arg, data) for arg in term.args))
    return data.setdefault(term, build.symbol(f"a_{len(data)}"))


@lru_cache(maxsize=256)
def derivatives(formula: Term) -> tuple[Term, Term]:
    """The first and the second, as SymPy proposes them."""
    from derive.notation.bridge.calculus import tidy_derivatives

    data, t = dict[Term, Term](), build.symbol("t")
    plain = substitute(with_stand_ins(ops.written_out(unfold(formula)), data), {T: t})
    scope = read([]).scope
    found = read(tidy_derivatives(to_sympy(plain, scope), to_sympy(t, scope))).items
    meanings = {t: T} | {symbol: entry for entry, symbol in data.items()}
    first, second = (substitute(each, meanings) for each in found if isinstance(each, Term))
    return first, second


def at(formula: Term, point: Term) -> Term:
    return substitute(formula, {T: point})


def expanded(term: Term) -> Sum:
    """With every sum multiplied out, squares of sums too."""
    total = Sum(SCALAR)
    for scale, _ in _PLAIN.expand(term, lambda node: node.op in (Op.ADD, Op.NAMED)).products:
        brackets = [atom for atom, k in scale.powers if atom.op is Op.ADD for _ in range(k)]
        rest = Sum(SCALAR, (Product(reduce(truediv, map(Scale.of, brackets), scale)),))
        total += product(rest, *map(expanded, brackets))
    return total


def tidy(total: Sum) -> Term:
    return bracketed(_PLAIN, total).term()


def as_scale(total: Sum) -> Scale:
    return bracketed(_PLAIN, total).products[0].scale


def product(*factors: Sum) -> Sum:
    return _PLAIN.multiply(*factors)


def quotient(above: Sum, below: Sum) -> Sum:
    return product(bracketed(_PLAIN, above), _PLAIN.inverse(bracketed(_PLAIN, below)))


def by_function_of_t(term: Term) -> dict[Scale, Sum]:
    """The term as Σ cₖ·gₖ(T): each gₖ, with its coefficient."""
    found: dict[Scale, Sum] = {}
    for scale, _ in expanded(term).products:
        function = Scale(powers=tuple(sorted((p for p in scale.powers if involves(p[0], [T])), key=repr)))
        found[function] = found.get(function, Sum(SCALAR)) + Sum(SCALAR, (Product(scale / function),))
    return found
