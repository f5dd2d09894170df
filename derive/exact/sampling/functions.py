"""A polynomial stands in for each undefined function. Its coefficients are new symbols, drawn like any others."""

from collections.abc import Sequence

from derive import operators as ops
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import fresh, operations, transform, unfold
from derive.terms.statement import ORDERS, symmetric

_DEGREE = 3


def polynomial(call: Term, facts: Sequence[Statement]) -> Term:
    """f(x) = f₀ + Σ fₖ(aₖᵀx)ᵏ. Where a fact gives f a sign, or makes it symmetric, it does so at every x."""
    name, point = call.data.name, call.args
    parts = [build.symbol(f"{name}_0", *call.shape)]
    optima = (node.data for fact in facts for node in fact.walk() if node.op is Op.OPTIMUM)
    if call.is_scalar and (kind := next(optima, None)):  # a cubic would have no optimum
        squares = (
            ops.squared_norm(build.sub(x, build.symbol(f"{name}_{k}", *x.shape))) for k, x in enumerate(point, 1)
        )
        return build.add(*parts, *(squares if kind.endswith("min") else map(build.neg, squares)))
    for k in range(1, _DEGREE + 1):
        forms = [
            x if len(point) == 1 and x.is_scalar else _inner(build.symbol(f"{name}_{k},{place}", *x.shape), x)
            for place, x in enumerate(point, 1)
        ]
        form = build.add(*forms)
        parts.append(build.mul(ops.power(form, k) if k > 1 else form, build.symbol(f"{name}_{k}", *call.shape)))
    plain = build.add(*parts)
    for fact in (fact.map(unfold) for fact in facts if call.shape.is_square):
        if fact.left.op is Op.APPLIED and fact.left.data == call.data and is_a_property(fact):
            unit = build.number(1) if call.is_scalar else build.identity(call.shape.rows)
            definite = build.add(build.mul(build.transpose(plain), plain), unit)
            return build.neg(definite) if fact.relation in (Relation.LESS, Relation.AT_MOST) else definite
    return plain


def is_a_property(fact: Statement) -> bool:
    return fact == symmetric(fact.left) or (fact.relation in ORDERS and fact.right == build.zero(fact.left.shape))


def _inner(coefficients: Term, x: Term) -> Term:
    product = build.mul(coefficients if x.is_scalar else build.transpose(coefficients), x)
    return product if product.is_scalar else ops.trace(product)


def with_polynomials(term: Term, facts: Sequence[Statement]) -> Term:
    def change(node: Term) -> Term:
        return _along(node, facts) if node.op is Op.APPLIED else node

    return transform(term, change) if Op.APPLIED in operations(term) else term


def _along(call: Term, facts: Sequence[Statement]) -> Term:
    """Dᵏf(x)[u, …] is the slope of Dᵏ⁻¹f(x + tu)[…] at t = 0."""
    if not call.data.by:
        return polynomial(call, facts)
    (*by, place), (*args, direction) = call.data.by, call.args
    t = fresh(build.symbol("t"), [call])
    args[place] = build.add(args[place], build.mul(t, direction))
    lower = Term(Op.APPLIED, tuple(args), call.shape, call.data._replace(by=tuple(by)))
    return build.derivative(_along(lower, facts), t, build.number(0))
