"""The moves on means and covariances: constants come out, and what is given of a random vector goes in."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from derive import operators as ops
from derive.operators.densities import divergence
from derive.prover.products import Scale
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    is_run,
    minus,
    multiplied,
    product_of,
    shown_in,
    summands,
    term_of,
    tidied,
    times,
    total,
)
from derive.prover.working.bookkeeping.values import Values
from derive.prover.working.lines import Why, joined
from derive.prover.working.moves.gaussians import Found, Gaussians
from derive.prover.working.moves.sites import Move
from derive.rules.moments import laws, ties
from derive.terms import ONE, Op, Shape, Statement, Term, build
from derive.terms.chance import MOMENTS, varying
from derive.terms.statement import equal

_AVERAGES = (Op.EXPECTATION, Op.COVARIANCE)


def _moves(term: Term, kinds: Sequence[tuple[Callable[[Term], Found], Sequence[Term]]]) -> Iterator[Move]:
    """Each kind of move, made at once on all of its nodes to which it applies."""
    for kind, nodes in kinds:
        if found := {node: each for node in nodes if (each := kind(node))}:
            after = everywhere(term, {node: new for node, (new, _) in found.items()}.get)
            yield Move(term, after, Why(joined(why.says for _, why in found.values())), -2)


class Moments:
    def __init__(self, hypotheses: Sequence[Statement], values: Values) -> None:
        self.values, self.laws = values, laws(hypotheses)
        self.random = {*self.laws, *(x for h in hypotheses if h.left.op in MOMENTS for x in h.left.args if not x.args)}
        self._gaussians, self._entangled = Gaussians(hypotheses), ties(hypotheses, self.laws).entangled
        self._closed_form = cache(self._gaussians.in_closed_form)
        self.random |= self._gaussians.parts
        self._given = {h.left for h in hypotheses}
        self._zero = {h.left for h in hypotheses if not summands(h.right)}
        squares = {build.expectation(build.mul(x, build.transpose(x))): x for x in self.laws if x.shape.cols == ONE}
        self._second_moments = {squares[h.left]: h.right for h in hypotheses if h.left in squares}
        for left, right in (h.sides for _ in hypotheses for h in hypotheses if h == equal(*h.sides)):
            self.random |= {left} if left.op is Op.SYMBOL and self._varies(right) else set()

    def moves(self, term: Term) -> Iterator[Move]:
        gaussians, nodes = self._gaussians, [node for node in shown_in(term) if node.op in _AVERAGES]
        plain = [node for node in nodes if node.args[0].op is not Op.GIVEN]
        kinds = (self._stated, gaussians.of_a_part, gaussians.by_stages, self._turned, self._linear, self._spread)
        later = (self._factored, gaussians.exponential, self._quadratic)
        return _moves(term, [(gaussians.conditional, nodes), *((kind, plain) for kind in (*kinds, *later))])

    def closed_forms(self, term: Term) -> Iterator[Move]:
        nodes = [node for node in shown_in(term) if node.op in (*_AVERAGES, Op.INTEGRAL, divergence)]
        return _moves(term, [(self._closed_form, nodes)])

    def _are_uncorrelated(self, covariance: Term) -> bool:
        pair = covariance.args
        is_stated = any(build.covariance(*each) in self._zero for each in (pair, pair[::-1]))
        are_drawn = all(x in self.laws and self.laws[x].is_gaussian and self._has_a_fixed_mean(x) for x in pair)
        return is_stated or self._are_independent(*pair) or (are_drawn and self._entangled.isdisjoint(pair))

    def _are_independent(self, *terms: Term) -> bool:
        ours, theirs = (self.random & varying(term) for term in terms)
        stated = (each for each in self._zero if each.op is Op.DEPENDENCE)
        return ours.isdisjoint(theirs) and any(ours | theirs <= {*each.args} for each in stated)

    def _factored(self, node: Term) -> tuple[Term, Why] | None:
        match node:
            case Term(Op.EXPECTATION, [Term(Op.MUL, [u, v])]) if self._are_independent(u, v):
                return build.mul(*map(build.expectation, (u, v))), Why((u, " and ", v, " are independent"))
        return None

    def _turned(self, node: Term) -> tuple[Term, Why] | None:
        """Of Cov(x, y) and Cov(y, x), the one that is given is kept."""
        if node.op is not Op.COVARIANCE or any(x.args for x in node.args) or node in self._given:
            return None
        other = build.covariance(*node.args[::-1])
        if other not in self._given and repr(node) <= repr(other):
            return None
        if node.is_scalar:
            return other, Why.of("a covariance is symmetric")
        return build.transpose(other), Why.of("Cov(v, u) = Cov(u, v)ᵀ")

    def _has_a_fixed_mean(self, x: Term) -> bool:
        return (mean := self.laws[x].mean) is None or not self._varies(mean)

    def _varies(self, term: Term) -> bool:
        return not self.random.isdisjoint(varying(term))

    def _stated(self, node: Term) -> tuple[Term, Why] | None:
        law = self.laws.get(node.args[0]) if len(set(node.args)) == 1 else None
        if law and law.mean and node.op is Op.EXPECTATION and not self._varies(law.mean):
            return law.mean, Why((equal(node, law.mean),))
        if node.op is Op.COVARIANCE and law and law.mean and (stated := self._second_moments.get(node.args[0])):
            spread = minus(stated, times(law.mean, tidied(build.transpose(law.mean))))
            return spread, Why(("Cov(x) = E[xxᵀ] − E[x]E[x]ᵀ, and both are given",))
        if (
            law
            and law.covariance
            and not law.line
            and node.op is Op.COVARIANCE
            and self._has_a_fixed_mean(node.args[0])
        ):
            return law.covariance, Why((equal(node, law.covariance),))
        if node.op is Op.COVARIANCE and len(set(node.args)) == 2 and self._are_uncorrelated(node):
            return build.zero(node.shape), Why((node.args[0], " and ", node.args[1], " are uncorrelated"))
        return None

    def _split(self, part: Term) -> tuple[Scale, Sequence[Term], Term, Sequence[Term]]:
        """A constant number, and constant factors on each side of what is random."""
        scale, word = product_of(part)
        noisy = Scale(powers=tuple(power for power in scale.powers if self._varies(power[0])))
        random = [k for k, letter in enumerate(word) if self._varies(letter)]
        if len(noisy.powers) == 1 and not random and (atom := noisy.term()).op is Op.MUL and part.is_scalar:
            word, scale, noisy = atom.args, scale / noisy, Scale()
            random = [k for k, letter in enumerate(word) if self._varies(letter)]
        if len(noisy.powers) == 1 and not word and (atom := noisy.term()).op is Op.ENTRY:
            word, scale, noisy, random = (build.transpose(atom.args[1]), atom.args[0]), scale / noisy, Scale(), [1]
        first, last = (random[0], random[-1] + 1) if random else (0, 0)
        middle = noisy.term(word[first:last])
        return scale / noisy, word[:first], middle, word[last:]

    def _by_noise(self, term: Term) -> list[tuple[Scale, Sequence[Term], Term, Sequence[Term]]]:
        """The random summands, with Ax + Bx as (A + B)x."""
        groups: dict[object, list[tuple[Scale, Sequence[Term], Term, Sequence[Term]]]] = {}
        for split in (self._split(part) for part in summands(term) if self._varies(part)):
            groups.setdefault(split[2:], []).append(split)
        found = []
        for first, *others in groups.values():
            shape = Shape(term.shape.rows, first[2].shape.rows)
            matrix = others and total((term_of(multiplied(c, A), shape) for c, A, _, _ in (first, *others)), shape)
            found.append((Scale(), (matrix,), *first[2:]) if matrix else first)
        return found

    def _linear(self, node: Term) -> tuple[Term, Why] | None:
        if node.op is not Op.EXPECTATION:
            return None
        parts = []
        for part in summands(node.args[0]):
            scale, left, middle, right = self._split(part)
            is_outside = middle.op in (ops.trace, Op.TRANSPOSE)
            mean = middle.with_args(build.expectation(*middle.args)) if is_outside else build.expectation(middle)
            parts.append(term_of(multiplied(scale, [*left, mean, *right]), node.shape) if self._varies(part) else part)
        mean = total(parts, node.shape)
        is_new = self.values(mean) != self.values(node)
        return (mean, Why.of("the mean is linear, and constants come out")) if is_new else None

    def _spread(self, node: Term) -> tuple[Term, Why] | None:
        if node.op is not Op.COVARIANCE:
            return None
        ours, theirs = (self._by_noise(x) for x in node.args)
        if ours[1:] and any(x.op is Op.NAMED for _, _, x, _ in ours):
            return None  # written out, the names may be multiples of one vector
        if any(right or middle.shape.cols != ONE for _, _, middle, right in (*ours, *theirs)):
            return None
        parts = (
            term_of(multiplied(c * d, [*A, build.covariance(x, y), *self.values.flipped(tuple(B))]), node.shape)
            for c, A, x, _ in ours
            for d, B, y, _ in theirs
        )
        says = "the covariance is bilinear"
        if len(ours) == 1 and ours == theirs:
            is_of_numbers = node.is_scalar and ours[0][2].is_scalar
            says = "Var(cx + b) = c² Var(x)" if is_of_numbers else "Cov(Ax + b) = A Cov(x)Aᵀ"
        spread = total(parts, node.shape)
        same = [(x, " is symmetric") for _, B, _, _ in theirs for x in B if self.values.flipped((x,)) == (x,)]
        return (spread, Why(joined([(says,), *same]))) if spread != node else None

    def _quadratic(self, node: Term) -> tuple[Term, Why] | None:
        if node.op is not Op.EXPECTATION or (product := product_of(node.args[0])).scale.number != 1:
            return None
        if len(product.word) == 2 and product.scale == Scale() and product.word[0].shape.cols == ONE:
            x, (y,) = product.word[0], self.values.flipped(product.word[1:])
            means = build.mul(build.expectation(x), build.transpose(build.expectation(y)))
            return build.add(build.covariance(x, y), means), Why.of("E[uvᵀ] = Cov(u, v) + E[u]E[v]ᵀ")
        if len(product.scale.powers) != 1 or product.word:
            return None
        ((atom, k),) = product.scale.powers
        if k == 2 and (atom.op is not ops.norm or atom.args[0].shape.cols == ONE):
            u = atom.args[0] if atom.op is ops.norm else atom
            if u.is_scalar:
                return build.add(ops.power(build.expectation(u), 2), build.covariance(u)), Why.of(
                    "E[a²] = E[a]² + Var(a)"
                )
            parts = ops.squared_norm(build.expectation(u)), ops.trace(build.covariance(u))
            return build.add(*parts), Why.of("E‖u‖² = ‖E[u]‖² + tr Cov(u)")
        if k == 1 and is_run(atom):
            (x,), *middle, y = self.values.flipped(atom.args[:1]), *atom.args[1:]
            if self._varies(x) and self._varies(y) and not any(map(self._varies, middle)):
                means = times(build.transpose(build.expectation(x)), *middle, build.expectation(y))
                spread = ops.trace(times(*middle, build.covariance(y, x)))
                return build.add(means, spread), Why.of("E[uᵀAv] = E[u]ᵀA E[v] + tr(A Cov(v, u))")
        return None
