"""Rules that write derivatives, densities and products out in the kernel's operations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

from derive import operators as ops
from derive.operators.densities import divergence, log_density
from derive.rules.differentials import NotDifferentiable, derivative
from derive.rules.moments import UnknownMoment
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import AnyOp, Op, Shape, Statement, Term
from derive.terms import build as b
from derive.terms.binding import bound_by, fresh, operations, substitute
from derive.terms.chance import contains
from derive.terms.existence import constant_value, mentions
from derive.terms.statement import nonzero, positive


@dataclass
class Expansion:
    """Of one statement."""

    sequent: Sequent
    needs: list[Statement] = field(default_factory=list)  # what must be proved for it to be right
    uses: list[Statement] = field(default_factory=list)  # the hypotheses that it rests on
    bound: frozenset[Term] = frozenset()  # the variables bound around the node at hand


_Expand = Callable[[Term, Expansion], Term]  # takes a node whose arguments are expanded


def expanded(statement: Statement, kinds: tuple[AnyOp, ...], expand: _Expand, record: Expansion) -> Statement:
    @cache
    def visit(node: Term, bound: frozenset[Term]) -> Term:
        if not node.args or node.op is Op.OPTIMUM or operations(node).isdisjoint(kinds):
            return node
        before = len(record.needs)
        inner = node.with_args(*(visit(arg, bound.union(bound_by(node))) for arg in node.args))
        if node.op is Op.DERIVATIVE:
            at_point = partial(substitute, values={inner.args[1]: inner.args[2]})
            record.needs += [need.map(at_point) for need in record.needs[before:]]
        if node.op is Op.INTEGRAL and any(mentions(need, node.args[1]) for need in record.needs[before:]):
            del record.needs[before:]  # they would be taken for facts on the symbol of the same name outside
            visit.cache_clear()
            return node
        try:
            return expand(inner, replace(record, bound=bound)) if node.op in kinds else inner
        except (NotDifferentiable, UnknownMoment):
            return inner

    return statement.map(lambda side: visit(side, frozenset()))


def expand_all(kinds: tuple[AnyOp, ...], expand: _Expand, sequent: Sequent) -> list[Sequent] | None:
    """What the goal's expansion needs becomes further goals. A hypothesis is expanded only if its needs are known."""
    hypotheses = dict(sequent.hypotheses)
    for hypothesis in sequent.hypotheses:
        changed = expanded(hypothesis, kinds, expand, record := Expansion(sequent))
        if changed != hypothesis and hypothesis not in record.uses and set(record.needs) <= sequent.hypotheses.keys():
            del hypotheses[hypothesis]
            hypotheses.setdefault(changed, sequent.origins([hypothesis, *record.uses, *record.needs]))
    goal = expanded(sequent.goal, kinds, expand, record := Expansion(sequent))
    if goal == sequent.goal and hypotheses == sequent.hypotheses:
        return None
    main = replace(sequent.aimed_at(goal, record.uses), hypotheses=hypotheses)
    return [main, *(replace(main, goal=need) for need in dict.fromkeys(record.needs))]


def expansion(name: str, kinds: tuple[AnyOp, ...], expand: _Expand, says: str) -> Reformulation:
    return Reformulation(name, partial(expand_all, kinds, expand), says)


def _density(term: Term, record: Expansion) -> Term:
    """Where one half of the point is bound, as by an integral, the square is completed in that half."""
    if term.op is divergence:
        return divergence.means(*term.args) or term
    point, mean, spread = term.args
    halves = [*point.args] if point.op is Op.BLOCK and spread.op is Op.BLOCK and len(spread.args) == 4 else []
    means = mean.args if mean.op is Op.BLOCK else [b.zero(half.shape) for half in halves if mean.op is Op.ZERO]
    if len(halves) == 2 and len(bound := [k for k, half in enumerate(halves) if half in record.bound]) == 1:
        inner, outer, blocks = bound[0], 1 - bound[0], b.block_rows(spread)
        diagonal = [row[k].shape for k, row in enumerate(blocks) if len(blocks) == 2]
        if [*zip(diagonal, (each.shape for each in means), strict=False)] == [
            (Shape(h.shape.rows, h.shape.rows), h.shape) for h in halves
        ]:
            gain = b.mul(blocks[inner][outer], ops.inverse(blocks[outer][outer]))
            centre = b.add(means[inner], b.mul(gain, b.sub(halves[outer], means[outer])))
            rest = b.sub(blocks[inner][inner], b.mul(gain, blocks[outer][inner]))
            marginal = log_density(halves[outer], means[outer], blocks[outer][outer])
            return ops.exp(b.add(marginal, log_density(halves[inner], centre, rest)))
    return ops.exp(log_density(point, mean, spread))


def _product(term: Term, record: Expansion) -> Term:
    factor, index = term.args
    if factor.op is not ops.exp:
        record.needs.append(positive(factor))
    return ops.exp(b.summation(factor.args[0] if factor.op is ops.exp else ops.log(factor), index))


def _log_exp(term: Term, record: Expansion) -> Term:
    match term:
        case Term(ops.log, [Term(ops.det, [Term(ops.diag, [u])]) as volume]) if _sums_logarithms(record.sequent.goal):
            record.needs.append(nonzero(volume))
            i = fresh(b.unit("i", u.shape.rows), [u])
            return b.summation(ops.log(b.row(u, i)), i)
    return term.args[0].args[0] if term.args[0].op is ops.exp else term


def _sums_logarithms(goal: Statement) -> bool:
    return any(node.op is Op.SUM and contains(node, (ops.log,)) for node in goal.walk())


def _even_norm(term: Term, _: Expansion) -> Term:
    base, exponent = term.args
    k = constant_value(exponent)
    if base.op in ops.NORMS and k is not None and k > 2 and k % 2 == 0:
        return ops.power(ops.power(base, 2), k / 2)
    return term


DENSITY = expansion("density", (ops.density, divergence), _density, "Write out the Gaussian density.")
PRODUCT = expansion(
    "product", (Op.PRODUCT,), _product, "A product of positive factors is the exponential of a sum of logarithms."
)
LOG_EXP = expansion(
    "log-exp", (ops.log,), _log_exp, "The logarithm undoes the exponential, and makes a sum of a product."
)
EVEN_NORM = expansion("even-norm", (ops.power,), _even_norm, "An even power of a norm is a power of its square.")
DERIVATIVE = expansion(
    "differential",
    (Op.DERIVATIVE,),
    lambda term, record: derivative(term, record.needs),
    "Differentiate, by the rules for sums, products and compositions.",
)
