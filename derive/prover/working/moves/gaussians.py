"""The moves on conditional moments, on the parts of a joint law, on exponentials and on integrals."""

from collections.abc import Sequence

from derive import operators as ops
from derive.operators.densities import divergence
from derive.prover.simplify import simplified
from derive.prover.working.bookkeeping.forms import minus, tidied, times
from derive.prover.working.lines import Why
from derive.rules.moments import UnknownMoment, degree, laws
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols, unfold
from derive.terms.chance import conditions_of, has_moments, operand_of
from derive.terms.existence import symbols_in
from derive.terms.statement import equal

Found = tuple[Term, Why] | None
_BUDGET = 20_000


class Gaussians:
    def __init__(self, hypotheses: Sequence[Statement]) -> None:
        self.hypotheses, self.laws = hypotheses, laws(hypotheses)
        self.joint = [h for h in hypotheses if h.relation is Relation.DISTRIBUTED and h.left.op is Op.BLOCK]
        self.parts = {part for joint in self.joint for part in joint.left.args}
        self.are_all_gaussian = all(law.is_gaussian for law in self.laws.values())

    def of_a_part(self, node: Term) -> Found:
        """A mean or a covariance that is a block of a joint law."""
        for joint in (each for each in self.joint if {*node.args} <= {*each.left.args}):
            places = [joint.left.args.index(part) for part in node.args]
            whole = joint.right.args[len(places) - 1]
            if whole == build.zero(whole.shape):
                return build.zero(node.shape), Why(("the joint law has mean 0",))
            if whole.op is Op.BLOCK and len(whole.args) == len(joint.left.args) ** len(places):
                block = build.block_rows(whole)[places[0]][places[1] if places[1:] else 0]
                return (
                    (block, Why((equal(node, block), ", a block of the joint law")))
                    if block.shape == node.shape
                    else None
                )
        return None

    def by_stages(self, node: Term) -> Found:
        """A symbol whose law has a random mean is that mean plus a noise of its own."""
        staged = [
            x
            for x in node.args
            if (law := self.laws.get(x)) and law.mean and self.laws.keys() & {*free_symbols(law.mean)}
        ]
        x = next((x for x in staged if not any(x in free_symbols(self.laws[y].mean or y) for y in staged)), None)
        if x is None or not {*node.args} <= self.laws.keys() or not (mean := (law := self.laws[x]).mean):
            return None
        moment = node.with_args(*(mean if part == x else part for part in node.args))
        if node.args == (x, x):
            return (build.add(moment, law.covariance), Why.of("the law of total variance")) if law.covariance else None
        return moment, Why(("average first over the noise of ", x))

    def conditional(self, node: Term) -> Found:
        inside, seen = operand_of(node.args[0]), conditions_of(node.args[0])
        if node.op is Op.EXPECTATION and inside.op is Op.EXPECTATION and not seen and conditions_of(*inside.args):
            return build.expectation(operand_of(*inside.args)), Why.of("the mean of a conditional mean is the mean")
        if len(seen) != 1 or not self.are_all_gaussian or not self._is_affine(*map(operand_of, node.args), *seen):
            return None
        if (y := seen[0]) in self.laws and self.laws.keys().isdisjoint(free_symbols(self.laws[y].mean or y)):
            return None  # it is held fixed, and nothing is to be inverted
        observed, y = y, next((h.right for h in self.hypotheses if h == equal(h.left, h.right) and h.left == y), y)
        gain = times(build.covariance(inside, y), ops.inverse(build.covariance(y)))
        if node.op is Op.EXPECTATION:
            mean = build.add(build.expectation(inside), times(gain, build.sub(observed, build.expectation(y))))
            return mean, Why.of("for joint Gaussians, E[u | y] = E[u] + Cov(u, y)Cov(y)⁻¹(y − E[y])")
        other = operand_of(node.args[1])
        spread = minus(build.covariance(inside, other), times(gain, build.covariance(y, other)))
        return spread, Why.of("for joint Gaussians, Cov(u | y) = Cov(u) − Cov(u, y)Cov(y)⁻¹Cov(y, u)")

    def exponential(self, node: Term) -> Found:
        match node:
            case Term(Op.EXPECTATION, [Term(ops.exp, [u])]) if self.are_all_gaussian and self._is_affine(u):
                exponent = build.add(build.expectation(u), build.div(build.covariance(u), build.number(2)))
                return ops.exp(exponent), Why.of("E[exp(u)] = exp(E[u] + Var(u)/2) for a Gaussian u")
        return None

    def in_closed_form(self, node: Term) -> Found:
        """Where no smaller move applies."""
        if node.op is divergence and (meaning := divergence.means(*node.args)):
            return tidied(meaning), Why.of("the mean of the logarithm of the ratio of the densities")
        defined = {h.left for h in self.hypotheses if h.relation is Relation.EQUAL and not h.left.args}
        if any(each.op is Op.NAMED or each in defined for each in node.walk()):
            return None  # what it stands for is written out first
        value = simplified(node, self.hypotheses, _BUDGET)
        known = {*free_symbols(node), *symbols_in(*self.hypotheses)}
        if value is None or has_moments(value) or not known.issuperset(free_symbols(value)) or value.op is Op.INTEGRAL:
            return None
        if node.op is Op.INTEGRAL and not node.args[2:]:
            return tidied(value), Why.of("complete the square, and integrate the Gaussian")
        return tidied(value), Why.of("write each random vector as its mean plus noise, and average term by term")

    def _is_affine(self, *terms: Term) -> bool:
        try:
            return all(degree(unfold(term), {*self.laws, *self.parts}) <= 1 for term in terms)
        except UnknownMoment:
            return False
