"""What the hypotheses say of random vectors. A symbol is a constant unless one gives its distribution or a moment."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from derive import operators as ops
from derive.terms import ONE, Op, Relation, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols
from derive.terms.chance import MOMENTS, gathered, has_moments, independent, line_of, varying
from derive.terms.existence import constant_value, indices_in
from derive.terms.linearity import degree_from
from derive.terms.statement import ORDERS, nonnegative, positive

MAX_DEGREE = 6


class UnknownMoment(Exception):
    """The hypotheses do not fix this moment, or no rule here computes it."""


class RandomVector(NamedTuple):
    mean: Term | None
    covariance: Term | None  # of the line, if there is one
    is_gaussian: bool  # and so independent of the other Gaussians, given its mean
    stated_in: tuple[Statement, ...]
    line: Term | None = None  # xᵢ, where the rows, the columns or the entries are independent
    conditions: tuple[Term, ...] = ()  # the mean and the covariance are conditional on these symbols


def laws(hypotheses: Iterable[Statement]) -> dict[Term, RandomVector]:
    hypotheses = list(hypotheses)
    found: dict[Term, RandomVector] = {}
    for hypothesis in (h for h in hypotheses if h.relation is Relation.DISTRIBUTED):
        left, (mean, covariance) = hypothesis.left, hypothesis.right.args
        if left.op is Op.SYMBOL:
            found.setdefault(left, RandomVector(mean, covariance, True, (hypothesis,)))
        elif left.op is Op.ROW and (x := whole_of(left, hypothesis)):
            found.setdefault(x, RandomVector(gathered(left, mean), covariance, True, (hypothesis,), left))
    defined = {h.left for h in hypotheses if h.relation is Relation.EQUAL}
    stated = [h for h in hypotheses if h.relation is Relation.EQUAL and h.left.op in MOMENTS]
    for hypothesis in (h for h in stated if not has_moments(h.right) and not indices_in(h)):
        match hypothesis.left:
            case Term(Op.EXPECTATION, [Term(Op.GIVEN, [x, *seen]) as inside]) if not any(y.args for y in inside.args):
                spreads = [h for h in stated if h.left.args == (inside, inside) and h.left.op is Op.COVARIANCE][:1]
                spread = spreads[0].right if spreads else None
                found.setdefault(
                    x, RandomVector(hypothesis.right, spread, False, (hypothesis, *spreads), None, (*seen,))
                )
    for hypothesis in stated:
        is_mean = hypothesis.left.op is Op.EXPECTATION and not paired(hypothesis.left)
        for part in paired(hypothesis.left) or hypothesis.left.args:
            is_square = len({*paired(hypothesis.left)}) == 1
            is_subject = is_mean or is_square or hypothesis.left.op is not Op.EXPECTATION
            x = part if part.op is Op.SYMBOL else (line_of(part) or [None])[0]
            if x and is_subject and x not in found and (is_mean or x not in defined):
                found[x] = _described(x, stated)
    return found


def whole_of(part: Term, hypothesis: Statement) -> Term | None:
    """The symbol, if the part is all of it, or any one of its lines."""
    x, index = line_of(part) or (part, None)
    return x if x.op is Op.SYMBOL and indices_in(hypothesis) == ([index] if index else []) else None


def paired(moment: Term) -> tuple[Term, ...]:
    """u and v, of Cov(u, v) and of E[uvᵀ]."""
    match moment:
        case Term(Op.COVARIANCE, pair):
            return pair
        case Term(Op.EXPECTATION, [Term(ops.power, [u, k])]) if u.is_scalar and constant_value(k) == 2:
            return u, u
        case Term(Op.EXPECTATION, [Term(Op.MUL, [u, v])]) if u.shape.cols == v.shape.rows == ONE:
            return (u, v) if v.is_scalar else (u, v.args[0]) if v.op is Op.TRANSPOSE else ()
    return ()


def _described(x: Term, stated: Sequence[Statement]) -> RandomVector:
    """What is given of the mean and the covariance of a symbol that has no distribution."""
    law = RandomVector(None, None, False, ())
    stated = [h for h in stated if x in free_symbols(h.left)]
    plain = [h for h in stated if not has_moments(h.right)]
    for hypothesis in (h for h in plain if h.left.op is Op.EXPECTATION and whole_of(h.left.args[0], h) == x):
        part, mean = hypothesis.left.args[0], hypothesis.right
        law = law._replace(mean=mean if part == x else gathered(part, mean), stated_in=(hypothesis,))
    for hypothesis in plain:
        part, spread = _spread_in(hypothesis, x, law.mean)
        if spread and part == x:
            return law._replace(covariance=spread, stated_in=(*law.stated_in, hypothesis))
    for hypothesis in plain if independent(x) in stated else ():
        part, spread = _spread_in(hypothesis, x, law.mean)
        if spread and part.args[0] == x:
            return RandomVector(law.mean, spread, False, (*law.stated_in, hypothesis, independent(x)), part)
    return law


def _spread_in(hypothesis: Statement, x: Term, mean: Term | None) -> tuple[Term, Term | None]:
    """The symbol or its line, with its covariance, from Cov(u), E[uuᵀ] or E[(u − Eu)(u − Eu)ᵀ]."""
    if len(parts := {*paired(hypothesis.left)}) == 1:
        (u,), value = parts, hypothesis.right
        if hypothesis.left.op is Op.COVARIANCE:
            return u, value if whole_of(u, hypothesis) == x else None
        if (part := centred_part(u, mean)) and whole_of(part, hypothesis) == x:
            return part, value
        if mean and whole_of(u, hypothesis) == x and (u == x or u.args[0] == x):
            own = mean if u == x else b.row(mean, u.args[1])
            return u, b.sub(value, b.mul(own, b.transpose(own)))
    return x, None


def centred_part(term: Term, mean: Term | None) -> Term | None:
    """u, if the term is u less what this mean gives it."""
    part, offset = term, b.zero(term.shape)
    if term.op is Op.ADD and len(term.args) == 2 and term.args[1].op is Op.NEG:
        part, offset = term.args[0], term.args[1].args[0]
    return part if (gathered(part, offset) if line_of(part) else offset) == mean else None


def _is_positive_anyway(term: Term) -> bool:
    """Such are the terms under the logarithms and roots of a claim about moments."""
    is_made_of_such = term.op in (Op.MUL, Op.DIV, Op.EXPECTATION, ops.det) and all(map(_is_positive_anyway, term.args))
    is_a_number = (constant_value(term) or 0) > 0 or term.op is Op.PI
    return is_made_of_such or is_a_number or term.op in (ops.exp, ops.density) or len({*paired(term)}) == 1


def _ties(hypotheses: Iterable[Statement]) -> Iterator[Statement]:
    """That something is not zero, or has full rank, holds almost surely and so says nothing of a distribution."""
    for h in hypotheses:
        is_vacuous = h.left == h.right or (
            h.relation in ORDERS and _is_positive_anyway(h.left) and h in (positive(h.left), nonnegative(h.left))
        )
        if h.relation is not Relation.UNEQUAL and h.left.op is not ops.rank and not is_vacuous:
            yield h


class Ties(NamedTuple):
    unclear: Set[Term]  # they may be random in any way
    entangled: Set[Term]  # each has its own law, but is not independent of the others


def ties(hypotheses: Iterable[Statement], random: dict[Term, RandomVector]) -> Ties:
    """What the other hypotheses take back from the laws.

    Without a law, ŵ is random all the same in XᵀXŵ = Xᵀy. With laws, x and z are not independent in x + z = 0, nor in
    Cov(x, z) = C.
    """
    stated = {hypothesis for law in random.values() for hypothesis in law.stated_in}
    parameters = {x for law in random.values() for part in law[:2] if part for x in free_symbols(part)}
    unclear, entangled, groups = set[Term](), set[Term](), []
    for hypothesis in _ties(h for h in hypotheses if h not in stated):
        is_a_law = hypothesis.relation is Relation.DISTRIBUTED
        sides = hypothesis.sides[:1] if is_a_law else hypothesis.sides
        moments = [node for side in sides for node in side.walk() if node.op in MOMENTS]
        averaged = {x for moment in moments for x in free_symbols(moment) if x.op is Op.SYMBOL}
        outside = {x for side in sides for x in varying(side) if x.op is Op.SYMBOL}
        own = (averaged | outside) & random.keys()
        if is_a_law and len(own) == 1:
            continue
        if own and outside.isdisjoint(random):  # it is about moments alone
            unclear |= averaged - own - parameters
            is_zero = hypothesis.relation is Relation.EQUAL and hypothesis.right == b.zero(hypothesis.right.shape)
            is_independence = is_zero and hypothesis.left.op is not Op.EXPECTATION and own == {*hypothesis.left.args}
            entangled |= own if len(own) > 1 and not is_independence else set()
            groups.append(outside)
            continue
        is_cut_off = hypothesis.relation in ORDERS and any(x in sides and random[x].is_gaussian for x in own)
        if len(own) > 1 or is_cut_off or (not own and (moments or is_a_law)):
            unclear |= averaged | outside
        groups.append(averaged | outside)
    while more := {x for g in groups if g & (unclear | random.keys()) for x in g} - unclear - random.keys():
        unclear |= more
    for x, law in random.items():  # a noise about a random mean has no moments of its own to be told of
        rests_on = {y for part in law[:2] if part for y in free_symbols(part) if y in random or y in unclear}
        if (x in entangled and (rests_on or law.conditions)) or (law.conditions and not rests_on <= {*law.conditions}):
            unclear.add(x)
    return Ties(unclear, entangled)


def degree(term: Term, symbols: Set[Term]) -> int:
    """A bound on the degree of the term, as a polynomial in the symbols."""
    done: dict[Term, int] = {}

    def visit(node: Term) -> int:
        if node not in done:
            done[node] = 0 if symbols.isdisjoint(free_symbols(node)) else measure(node)
        return done[node]

    def measure(node: Term) -> int:
        match node:
            case Term(Op.SYMBOL):
                return 1
            case Term(ops.power, [Term(ops.norm, [f]), k]) if constant_value(k) == 2:
                return 2 * visit(f)
            case Term(ops.power, [f, k]) if (power := constant_value(k)) in range(MAX_DEGREE + 1):
                return int(power or 0) * visit(f)
            case Term(_, args) if (found := degree_from(node, list(map(visit, args)))) is not None:
                return found
        raise UnknownMoment

    if visit(term) > MAX_DEGREE:
        raise UnknownMoment
    return visit(term)
