"""Rules that write derivatives, moments, densities and products out in the kernel's operations."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial

from derive.kernel.certificate import Reformulation, Sequent
from derive.rules.differentials import NotDifferentiable, derivative
from derive.rules.moments import Noise, UnknownMoment, degree
from derive.terms import Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols, substitute
from derive.terms.existence import constant_value
from derive.terms.statement import equal, positive

# Takes a node whose arguments are expanded. Adds what it needs to the first list, and what it uses to the second.
_Expand = Callable[[Term, Sequent, frozenset[Term], list[Statement], list[Statement]], Term]


def _expand(ops: tuple[Op, ...], expand: _Expand, sequent: Sequent) -> list[Sequent] | None:
    def expanded(statement: Statement) -> tuple[Statement, list[Statement], list[Statement]]:
        needs: list[Statement] = []
        uses: list[Statement] = []

        @cache
        def visit(node: Term, bound: frozenset[Term]) -> Term:
            if not node.args or node.op is Op.OPTIMUM:
                return node
            before = len(needs)
            inner = node.with_args(*(visit(arg, bound.union(bound_by(node))) for arg in node.args))
            if node.op is Op.DERIVATIVE:
                at_point = partial(substitute, values={inner.args[1]: inner.args[2]})
                needs.extend([need.map(at_point) for need in needs[before:]])
            try:
                return expand(inner, sequent, bound, needs, uses) if node.op in ops else inner
            except (NotDifferentiable, UnknownMoment):
                return inner

        return statement.map(lambda side: visit(side, frozenset())), needs, uses

    hypotheses = dict(sequent.hypotheses)
    for hypothesis in sequent.hypotheses:
        changed, needs, uses = expanded(hypothesis)
        if changed != hypothesis and hypothesis not in uses and all(need in hypotheses for need in needs):
            hypotheses.setdefault(
                changed, sequent.origins([hypothesis, *uses]).union(*map(hypotheses.__getitem__, needs))
            )
            del hypotheses[hypothesis]
    goal, needs, uses = expanded(sequent.goal)
    if goal == sequent.goal and hypotheses == sequent.hypotheses:
        return None
    main = replace(sequent.aimed_at(goal, uses), hypotheses=hypotheses)
    return [main, *(replace(main, goal=need) for need in dict.fromkeys(needs))]


def _density(term: Term, *_: object) -> Term:
    point, mean, spread = term.args
    offset = b.sub(point, mean)
    constant = b.mul(b.size(point.shape.rows), b.log(b.mul(b.number(2), b.PI)))
    distance = b.mul(b.transpose(offset), b.inverse(spread), offset)
    return b.exp(b.mul(b.number(Fraction(-1, 2)), b.add(constant, b.log(b.det(spread)), distance)))


def _product(term: Term, _: Sequent, __: frozenset[Term], needs: list[Statement], ___: object) -> Term:
    factor, index = term.args
    if factor.op is not Op.EXP:
        needs.append(positive(factor))
    return b.exp(b.summation(factor.args[0] if factor.op is Op.EXP else b.log(factor), index))


def _derivative(term: Term, _: Sequent, __: frozenset[Term], needs: list[Statement], ___: object) -> Term:
    return derivative(term, needs)


def _moment(term: Term, sequent: Sequent, bound: frozenset[Term], _: object, uses: list[Statement]) -> Term:
    noise = Noise(sequent.hypotheses)
    value = noise.expectation(*term.args) if term.op is Op.EXPECTATION else noise.covariance(*term.args)
    # A law that mentions a bound variable could mean that variable, or the symbol of the same name outside.
    if any(bound.intersection(free_symbols(side)) for law in noise.used for side in law.sides):
        raise UnknownMoment
    uses += noise.used
    return value


def _even_norm(term: Term, *_: object) -> Term:
    base, exponent = term.args
    k = constant_value(exponent)
    if base.op is Op.NORM and k is not None and k > 2 and k % 2 == 0:
        return b.power(b.power(base, 2), k / 2)
    return term


def _gaussian(sequent: Sequent) -> list[Sequent] | None:
    goal = sequent.goal
    if goal.relation is not Relation.DISTRIBUTED:
        return None
    noise = Noise(sequent.hypotheses)
    try:
        centred, noises = noise.centred(goal.left)
        if degree(centred, set(noises)) > 1 or not all(noise.laws[x].is_gaussian for x in noises):
            return None
    except UnknownMoment:
        return None
    moments = b.expectation(goal.left), b.covariance(goal.left)
    return [sequent.aimed_at(equal(*pair), noise.used) for pair in zip(moments, goal.right.args, strict=True)]


DENSITY = Reformulation("density", partial(_expand, (Op.DENSITY,), _density), "Write out the Gaussian density.")
PRODUCT = Reformulation(
    "product",
    partial(_expand, (Op.PRODUCT,), _product),
    "A product of positive factors is the exponential of the sum of their logarithms.",
)
EVEN_NORM = Reformulation(
    "even-norm", partial(_expand, (Op.POWER,), _even_norm), "An even power of a norm is a power of its square."
)
DERIVATIVE = Reformulation(
    "differential",
    partial(_expand, (Op.DERIVATIVE,), _derivative),
    "Differentiate, by the rules for sums, products and compositions.",
)
MOMENTS = Reformulation(
    "moments",
    partial(_expand, (Op.EXPECTATION, Op.COVARIANCE), _moment),
    "Write each random vector as its mean plus noise, and take expectations term by term.",
)
GAUSSIAN = Reformulation(
    "gaussian", _gaussian, "An affine function of Gaussians is Gaussian, so its mean and covariance settle it."
)
