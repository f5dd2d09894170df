"""Rules that write derivatives, moments, densities and products out in the kernel's operations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, partial

from derive.rules.differentials import NotDifferentiable, derivative
from derive.rules.moments import Noise, UnknownMoment, degree, laws
from derive.rules.rule import Reformulation, Sequent
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, free_symbols, fresh, substitute
from derive.terms.existence import constant_value
from derive.terms.statement import equal, nonnegative, positive


@dataclass
class _Expansion:
    """Of one statement."""

    sequent: Sequent
    needs: list[Statement] = field(default_factory=list)  # what must be proved for it to be right
    uses: list[Statement] = field(default_factory=list)  # the hypotheses that it rests on
    bound: frozenset[Term] = frozenset()  # the variables bound around the node at hand


_Expand = Callable[[Term, _Expansion], Term]  # takes a node whose arguments are expanded


def _expanded(statement: Statement, ops: tuple[Op, ...], expand: _Expand, record: _Expansion) -> Statement:
    @cache
    def visit(node: Term, bound: frozenset[Term]) -> Term:
        if not node.args or node.op is Op.OPTIMUM:
            return node
        before = len(record.needs)
        inner = node.with_args(*(visit(arg, bound.union(bound_by(node))) for arg in node.args))
        if node.op is Op.DERIVATIVE:
            at_point = partial(substitute, values={inner.args[1]: inner.args[2]})
            record.needs += [need.map(at_point) for need in record.needs[before:]]
        try:
            return expand(inner, replace(record, bound=bound)) if node.op in ops else inner
        except (NotDifferentiable, UnknownMoment):
            return inner

    return statement.map(lambda side: visit(side, frozenset()))


def _expand_all(ops: tuple[Op, ...], expand: _Expand, sequent: Sequent) -> list[Sequent] | None:
    """What the goal's expansion needs becomes further goals. A hypothesis is expanded only if its needs are known."""
    hypotheses = dict(sequent.hypotheses)
    for hypothesis in sequent.hypotheses:
        changed = _expanded(hypothesis, ops, expand, record := _Expansion(sequent))
        if changed != hypothesis and hypothesis not in record.uses and set(record.needs) <= sequent.hypotheses.keys():
            del hypotheses[hypothesis]
            hypotheses.setdefault(changed, sequent.origins([hypothesis, *record.uses, *record.needs]))
    goal = _expanded(sequent.goal, ops, expand, record := _Expansion(sequent))
    if goal == sequent.goal and hypotheses == sequent.hypotheses:
        return None
    main = replace(sequent.aimed_at(goal, record.uses), hypotheses=hypotheses)
    return [main, *(replace(main, goal=need) for need in dict.fromkeys(record.needs))]


def _expansion(name: str, ops: tuple[Op, ...], expand: _Expand, says: str) -> Reformulation:
    return Reformulation(name, partial(_expand_all, ops, expand), says)


def log_density(term: Term) -> Term:
    """log N(x; m, S) = −½(n log 2π + log det S + (x − m)ᵀS⁻¹(x − m))."""
    point, mean, spread = term.args
    offset = point if mean == b.zero(mean.shape) else b.sub(point, mean)
    constant = b.mul(b.size(point.shape.rows), b.log(b.mul(b.number(2), b.PI)))
    distance = b.mul(b.transpose(offset), b.inverse(spread), offset)
    return b.mul(b.number(Fraction(-1, 2)), b.add(constant, b.log(b.det(spread)), distance))


def _product(term: Term, record: _Expansion) -> Term:
    factor, index = term.args
    if factor.op is not Op.EXP:
        record.needs.append(positive(factor))
    return b.exp(b.summation(factor.args[0] if factor.op is Op.EXP else b.log(factor), index))


def _log_exp(term: Term, _: _Expansion) -> Term:
    return term.args[0].args[0] if term.args[0].op is Op.EXP else term


def _moment(term: Term, record: _Expansion) -> Term:
    noise = Noise(record.sequent.hypotheses)
    value = noise.expectation(*term.args) if term.op is Op.EXPECTATION else noise.covariance(*term.args)
    # A law that mentions a bound variable could mean that variable, or the symbol of the same name outside.
    if any(record.bound.intersection(free_symbols(side)) for law in noise.used for side in law.sides):
        raise UnknownMoment
    record.uses.extend(noise.used)
    return value


def _even_norm(term: Term, _: _Expansion) -> Term:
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


def _covariances(sequent: Sequent) -> list[Sequent] | None:
    """A vector whose spread alone is given gets a name for its mean, and E[xxᵀ] = S becomes Cov(x) = S − μμᵀ."""
    known = sequent
    for hypothesis in (h for h in sequent.hypotheses if h.relation is Relation.EQUAL):
        match hypothesis.left:
            case Term(Op.COVARIANCE, [Term(Op.SYMBOL) as x, other]) if x == other and x not in laws(known.hypotheses):
                if all(h.left != x for h in known.hypotheses):
                    sides = [side for statement in (known.goal, *known.hypotheses) for side in statement.sides]
                    known = known.assuming([equal(b.expectation(x), fresh(b.symbol("mu", *x.shape), sides))])
            case Term(Op.EXPECTATION, [Term(Op.MUL, [x, other])]) if other == b.transpose(x) and x.shape.cols == ONE:
                if (law := laws(known.hypotheses).get(x)) and not law.covariance:
                    spread = b.sub(hypothesis.right, b.mul(law.mean, b.transpose(law.mean)))
                    known = known.assuming([equal(b.covariance(x), spread)], [hypothesis, *law.stated_in])
                    known = replace(known, hypotheses={h: o for h, o in known.hypotheses.items() if h != hypothesis})
    for law in laws(known.hypotheses).values():
        if law.covariance and not law.is_gaussian:
            known = known.assuming([nonnegative(law.covariance)], law.stated_in)
    return None if known == sequent else [known]


DENSITY = _expansion(
    "density", (Op.DENSITY,), lambda term, _: b.exp(log_density(term)), "Write out the Gaussian density."
)
PRODUCT = _expansion(
    "product", (Op.PRODUCT,), _product, "A product of positive factors is the exponential of a sum of logarithms."
)
LOG_EXP = _expansion("log-exp", (Op.LOG,), _log_exp, "The logarithm undoes the exponential.")
EVEN_NORM = _expansion("even-norm", (Op.POWER,), _even_norm, "An even power of a norm is a power of its square.")
DERIVATIVE = _expansion(
    "differential",
    (Op.DERIVATIVE,),
    lambda term, record: derivative(term, record.needs),
    "Differentiate, by the rules for sums, products and compositions.",
)
MOMENTS = _expansion(
    "moments",
    (Op.EXPECTATION, Op.COVARIANCE),
    _moment,
    "Write each random vector as its mean plus noise, and take expectations term by term.",
)
COVARIANCE = Reformulation("covariance", _covariances, "A covariance is symmetric and positive semidefinite.")
GAUSSIAN = Reformulation(
    "gaussian", _gaussian, "An affine function of Gaussians is Gaussian, so its mean and covariance settle it."
)
