"""The algebra that a script asks for by name. Each result is a proposal, for a step to check."""

from derive.notation import Scope, read, to_sympy
from derive.optimise.algebra.degrees import quadratic_degree
from derive.optimise.algebra.expander import Expander, involving
from derive.optimise.algebra.factoring import factored
from derive.optimise.algebra.gradients import gradient
from derive.optimise.algebra.products import Sum
from derive.optimise.rewriting.index_sums import without_sums
from derive.terms import InputError, Op, Term, build
from derive.terms.binding import free_symbols


def differentiated(function: Term, variable: Term, scope: Scope) -> Term:
    """SymPy differentiates wherever it can. What is left of the quadratics is read off the differential."""
    from derive.notation.bridge.differentiation import derivative

    build.derivative(function, variable)  # refuses a derivative that is not a matrix
    algebra = Expander(scope.facts, [variable])
    function = without_sums(algebra, function, [variable])
    if (found := derivative(to_sympy(function, scope), to_sympy(variable, scope))) is not None:
        (term,) = read([found], scope=scope).items
        assert isinstance(term, Term)
        return simplified(term, scope)
    if not function.is_scalar:
        raise InputError("SymPy cannot differentiate this; write the derivative out, and a step will check it")
    quadratic_degree(function, [variable])
    return factored(algebra, gradient(algebra, function, variable)).term()


def simplified(term: Term, scope: Scope) -> Term:
    """With inverses cancelled, scalars gathered and like terms collected. Brackets stay."""
    algebra = Expander(scope.facts)
    return factored(algebra, algebra.expand(term, lambda node: node == term and node.op is Op.ADD)).term()


def expanded(term: Term, scope: Scope) -> Term:
    """Multiplied out."""
    algebra, symbols = Expander(scope.facts), free_symbols(term)
    total: Sum = algebra.expand(without_sums(algebra, term, ()), involving(symbols))
    return total.term(keep_order=True)
