"""The rules about random vectors."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, permutations, starmap

from derive import operators as ops
from derive.rules.expansions import Expansion, expand_all, expanded, expansion
from derive.rules.gaussian_integrals import integrated
from derive.rules.linear_means import moment
from derive.rules.moments import RandomVector, UnknownMoment, degree, laws, paired, whole_of
from derive.rules.noise import Noise
from derive.rules.sequent import Reformulation, Sequent
from derive.terms import ONE, Op, Relation, Shape, Size, Statement, Term
from derive.terms import build as b
from derive.terms.binding import free_symbols, fresh
from derive.terms.chance import (
    conditions_of,
    contains,
    gathered,
    has_moments,
    independent,
    line_of,
    operand_of,
    varying,
)
from derive.terms.existence import mentions, symbols_in
from derive.terms.statement import ORDERS, equal, nonnegative

_AVERAGES = (Op.EXPECTATION, Op.COVARIANCE)
_OF_CHANCE = (*_AVERAGES, Op.INTEGRAL, ops.density)


def _moments(sequent: Sequent) -> list[Sequent] | None:
    if not any(has_moments(*each.sides) for each in (sequent.goal, *sequent.hypotheses)):
        return None
    noise = Noise(sequent)
    descriptions = [h for h in sequent.hypotheses if not noise.random.isdisjoint(symbols_in(h))]

    def expand(term: Term, record: Expansion) -> Term:
        noise.used, noise.needs = [], []
        value = moment(noise, term)
        # A law that mentions a bound variable could mean that variable, or the symbol of the same name outside.
        behind = noise.used if not (noise.names or has_moments(value) or noise.unclear) else descriptions
        if any(mentions(each, x) for each in behind for x in record.bound if x.op is Op.SYMBOL):
            raise UnknownMoment
        record.uses += noise.used
        record.needs += noise.needs
        return value

    goal, *needs = expand_all(_AVERAGES, expand, sequent) or [sequent]
    # The hypotheses as they were stay, since they say what is not independent.
    known = replace(goal, hypotheses={**sequent.hypotheses, **goal.hypotheses})
    is_loose = not noise.are_gaussian([*noise.laws]) or has_moments(*goal.goal.sides)
    for bound in _bounds(sequent) if noise.laws and is_loose else ():
        written = expanded(bound, _AVERAGES, expand, record := Expansion(sequent))
        known = known if record.needs else known.assuming([written], record.uses)
    known = _with_diagonals(known, noise.laws)
    for named, name in noise.names.items():
        is_a_spread = named.op is Op.COVARIANCE and len({*named.args}) == 1
        known = known.assuming([equal(named, name), *([nonnegative(name)] if is_a_spread else [])])
    return None if known == sequent else [known, *(replace(known, goal=need.goal) for need in needs)]


def _bounds(sequent: Sequent) -> Iterator[Statement]:
    """A covariance is semidefinite, and so is a second moment. For two numbers, that is Cauchy–Schwarz."""
    goal = sequent.goal
    given = (h.left for h in sequent.hypotheses if len({*paired(h.left)}) == 2 and not has_moments(*goal.sides))
    for node in (node for node in (*goal.walk(), *given) if node.op in _AVERAGES and goal.relation in ORDERS):
        if conditions_of(node.args[0]) and node.op is Op.EXPECTATION:
            continue
        pair, inside = paired(node), node.args[0]
        for u in dict.fromkeys(pair or node.args[: inside.shape.cols == ONE]):
            yield nonnegative(b.covariance(u))
        if node.op is Op.COVARIANCE and inside.op is Op.ADD and len(inside.args) == 2:
            yield nonnegative(b.covariance(b.sub(*inside.args)))
        if pair and node.op is Op.EXPECTATION and pair[0] == pair[1]:
            yield nonnegative(node)
        elif pair and pair[0] != pair[1]:
            ours, theirs = (b.covariance(u) if node.op is Op.COVARIANCE else _second_moment(u) for u in pair)
            if node.is_scalar:
                yield Statement(b.mul(ours, theirs), Relation.AT_LEAST, ops.power(node, 2))
            yield nonnegative(b.block([[ours, node], [b.transpose(node), theirs]]))
        elif (
            inside.op is Op.MUL
            and len(inside.args) == 2
            and any(u == b.transpose(v) for u, v in permutations(inside.args))
        ):
            if node.op is Op.EXPECTATION:
                yield Statement(node, Relation.AT_LEAST, b.mul(*map(b.expectation, inside.args)))
        elif node.op is Op.EXPECTATION and inside.op in (ops.exp, ops.absolute, *ops.NORMS):  # Jensen's inequality
            yield Statement(node, Relation.AT_LEAST, inside.with_args(b.expectation(*inside.args)))


def _second_moment(u: Term) -> Term:
    return b.expectation(b.mul(u, b.transpose(u)))


def _covariances(sequent: Sequent) -> list[Sequent] | None:
    known, random = sequent, laws(sequent.hypotheses)
    for hypothesis in (h for h in sequent.hypotheses if h.relation is Relation.EQUAL):
        if len({*paired(hypothesis.left)}) == 1 and random.keys().isdisjoint(varying(hypothesis.right)):
            known = known.assuming([nonnegative(hypothesis.right)], [hypothesis])
    # A covariance that is known to be diagonal is soon replaced. Beside higher moments it is simpler left as it is.
    if not any(h.left.op is Op.EXPECTATION and contains(h.left, (ops.power,)) for h in sequent.hypotheses):
        known = _with_diagonals(known, random)
    is_about_chance = sequent.goal.right.op is Op.NORMAL or any(
        contains(side, _OF_CHANCE) for side in sequent.goal.sides
    )
    for hypothesis in sequent.hypotheses if is_about_chance else ():
        known = known.assuming(_of_its_blocks(hypothesis.oriented()), [hypothesis])
    return None if known == sequent else [known]


def _with_diagonals(sequent: Sequent, random: dict[Term, RandomVector]) -> Sequent:
    """Independent entries have a diagonal covariance."""
    for x, law in random.items():
        is_apart = independent(x) in sequent.hypotheses and not (law.line or law.conditions or x.is_scalar)
        if is_apart and law.covariance and all(random.keys().isdisjoint(free_symbols(h.right)) for h in law.stated_in):
            sequent = sequent.assuming([ops.is_diagonal(law.covariance)], [*law.stated_in, independent(x)])
    return sequent


def _of_its_blocks(bound: Statement) -> Iterator[Statement]:
    """A covariance in blocks is symmetric, and its diagonal blocks have its sign."""
    if bound.relation not in ORDERS or bound.left.op is not Op.BLOCK or bound.right.op is not Op.ZERO:
        return
    rows = b.block_rows(bound.left)
    if [row[0].shape.rows for row in rows] == [block.shape.cols for block in rows[0]]:
        for i, j in combinations_with_replacement(range(len(rows)), 2):
            if i == j and rows[i][i].op is Op.SYMBOL:
                yield Statement(rows[i][i], bound.relation, b.zero(rows[i][i].shape))
            elif rows[i][j].op is rows[j][i].op is Op.SYMBOL and rows[i][j] != rows[j][i]:
                yield equal(rows[j][i], b.transpose(rows[i][j]))


def _whole_vectors(sequent: Sequent) -> list[Sequent] | None:
    """[x; y] ~ N(μ, Σ) makes x and y the parts of one new vector. yᵢ = xᵢᵀβ + εᵢ gives all of y."""
    random = laws(sequent.hypotheses).keys()
    for hypothesis in sequent.hypotheses:
        left, right = hypothesis.sides
        if hypothesis.relation is Relation.DISTRIBUTED and left.op is Op.BLOCK and left.data == 1:
            z = fresh(b.symbol("z", *left.shape), [s for h in (sequent.goal, *sequent.hypotheses) for s in h.sides])
            sizes = [part.shape.rows for part in left.args]
            parts = [equal(part, b.mul(_band(sizes, k), z)) for k, part in enumerate(left.args)]
            instead = [Statement(z, Relation.DISTRIBUTED, right), *parts]
        elif hypothesis.relation is Relation.EQUAL and line_of(left) and (x := whole_of(left, hypothesis)):
            if x in free_symbols(right) or random.isdisjoint(varying(right)):
                continue
            instead = [equal(x, gathered(left, right))]
        else:
            continue
        known = sequent.assuming(instead, [hypothesis])
        return [replace(known, hypotheses={h: origins for h, origins in known.hypotheses.items() if h != hypothesis})]
    return None


def _band(sizes: list[Size], chosen: int) -> Term:
    """[0 I 0]"""
    own = sizes[chosen]
    return b.block([[b.identity(own) if k == chosen else b.zero(Shape(own, size)) for k, size in enumerate(sizes)]])


def _gaussian(sequent: Sequent) -> list[Sequent] | None:
    """Moments settle the law of what is jointly Gaussian, and whether its parts are independent."""
    goal, parts = sequent.goal, sequent.goal.left.args
    if goal.relation is Relation.DISTRIBUTED:
        parts, moments = (goal.left,), (b.expectation(goal.left), b.covariance(goal.left))
        goals = [equal(*pair) for pair in zip(moments, goal.right.args, strict=True)]
    elif goal == independent(*parts) and parts[1:] and all(part.shape.cols == ONE for part in parts):
        goals = [equal(each, b.zero(each.shape)) for each in starmap(b.covariance, combinations(parts, 2))]
    else:
        return None
    noise = Noise(sequent)
    with suppress(UnknownMoment):
        centred, noises, _ = noise.centred([*map(operand_of, parts)], conditions_of(parts[0]))
        if all(degree(each, set(noises)) <= 1 for each in centred) and noise.are_gaussian(noises):
            return [sequent.aimed_at(each, noise.used) for each in goals]
    return None


def _integral(term: Term, record: Expansion) -> Term:
    needs: list[Statement] = []
    value = integrated(term, needs)
    record.needs += needs
    return value


MOMENTS = Reformulation(
    "moments", _moments, "Write each random vector as its mean plus noise, and take expectations term by term."
)
COVARIANCE = Reformulation("covariance", _covariances, "A covariance is symmetric and positive semidefinite.")
WHOLE_VECTORS = Reformulation("whole-vectors", _whole_vectors, "Gather the parts of a random vector.")
GAUSSIAN = Reformulation(
    "gaussian", _gaussian, "An affine function of Gaussians is Gaussian, so its mean and covariance settle it."
)
INTEGRAL = expansion("gaussian-integral", (Op.INTEGRAL,), _integral, "Complete the square, and integrate the Gaussian.")
