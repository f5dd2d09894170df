"""The algebra that a script asks for, by SymPy where it can. Each result is a proposal, for a step to check."""

from derive.derivation.vocabulary import expression
from derive.notation import Formula, Scope, read, to_sympy
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander
from derive.optimise.algebra.factoring import factored
from derive.optimise.algebra.gradients import gradient
from derive.optimise.rewriting.index_sums import without_sums
from derive.terms import InputError, Op, Term, build


def differentiated(function: Term, variable: Term, scope: Scope) -> Term:
    """SymPy differentiates wherever it can. What is left of the quadratics is read off the differential."""
    from derive.notation.bridge.calculus import derivative

    build.derivative(function, variable)  # refuses a derivative that is not a matrix
    algebra = Expander(scope.facts, [variable])
    function = without_sums(algebra, function, [variable])
    if (found := derivative(to_sympy(function, scope), to_sympy(variable, scope))) is not None:
        return simplified(_term(found, scope), scope)
    if not function.is_scalar:
        raise InputError("SymPy cannot differentiate this; write the derivative out, and a step will check it")
    quadratic_degree(function, [variable])
    return factored(algebra, gradient(algebra, function, variable)).term()


def root_of(function: Term, variable: Term, scope: Scope) -> Term | None:
    """The one zero of a scalar function, if SymPy finds it."""
    from derive.notation.bridge.calculus import root

    found = root(to_sympy(function, scope), to_sympy(variable, scope))
    return None if found is None else _term(found, scope)


def simplified(term: Term, scope: Scope) -> Term:
    """With inverses cancelled, scalars gathered and like terms collected. Brackets stay."""
    algebra = Expander(scope.facts)
    return factored(algebra, algebra.expand(term, lambda node: node == term and node.op is Op.ADD)).term()


def expanded(term: Term, scope: Scope) -> Term:
    """Multiplied out."""
    algebra = Expander(scope.facts)
    return algebra.expand(without_sums(algebra, term, ()), lambda _: True).term(keep_order=True)


def _term(formula: Formula, scope: Scope) -> Term:
    return expression(read([formula], scope=scope).items[0])
