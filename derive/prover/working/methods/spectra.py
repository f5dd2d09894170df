"""Workings that start with a change of the whole claim: a sum over the spectrum, an eigenvector, or induction."""

from collections.abc import Callable
from functools import partial

from derive import operators as ops
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Link, Row, Rows, Why, headed, rows_of
from derive.prover.working.moves.chains import chain_between
from derive.prover.working.moves.laws import said
from derive.rules.powers import INDUCTION, exponent_in
from derive.rules.sequent import Reformulation, Sequent
from derive.rules.spectra import EIGENVECTOR, SPECTRAL_MAPPING
from derive.terms import Op, Relation, Size, Statement, Term, build
from derive.terms.binding import resize, transform


def by_reformulation(desk: Desk, goal: Statement) -> Rows | None:
    """Only for the claim itself, and only by the rule that its proof used."""
    methods: dict[Reformulation, Callable[..., Rows | None]] = {
        SPECTRAL_MAPPING: _over_the_spectrum,
        EIGENVECTOR: _at_an_eigenvector,
        INDUCTION: _by_induction,
    }
    for rule, method in methods.items() if len(desk.goals) == 1 and not desk.is_a_case else ():
        if rule.name in desk.rules and (parts := rule.apply(Sequent.of(goal, desk.hypotheses))):
            added = ([h for h in part.hypotheses if h not in desk.hypotheses] for part in parts)
            return method(desk, goal, *map(Sequent.of, (part.goal for part in parts), added))
    return None


def _over_the_spectrum(desk: Desk, goal: Statement, mapped: Sequent, *_: Sequent) -> Rows | None:
    return _between(desk, goal, mapped.goal, Why.of(said(SPECTRAL_MAPPING)))


def _between(desk: Desk, goal: Statement, changed: Statement, why: Why) -> Rows | None:
    """One move takes each side of the goal to that of the changed one, which is then worked."""
    left, right = changed.sides
    before = rows_of([Link(goal.left), Link(left, why)] if left != goal.left else [])
    after = rows_of([Link(right), Link(goal.right, why)] if right != goal.right else [])
    middle = () if left == right else desk.work(changed)
    if middle is None and goal.relation is Relation.EQUAL and (links := chain_between(desk, left, right)):
        middle = rows_of(links)
    return None if middle is None else desk.checked((*before, *middle, *after))


def _given_in(desk: Desk, part: Sequent, hint: str = "algebra") -> Rows | None:
    """The part's goal under its own hypotheses: worked out, or else in one line."""
    inside = desk.assuming(list(part.hypotheses)).within_a_case()
    return inside.work(part.goal) or inside.checked((Row(part.goal, Why.of(f"by {hint}")),))


def _at_an_eigenvector(desk: Desk, goal: Statement, bound: Sequent, attained: Sequent, *_: Sequent) -> Rows | None:
    inside = desk.assuming(list(attained.hypotheses))
    first, second = (
        _given_in(desk, bound, "Rayleigh's bounds"),
        inside.checked((Row(attained.goal, Why.of("substitute both")),)),
    )
    last = desk.checked((Row(goal, Why.of("no point does better, and the eigenvector attains it")),))
    if not (first and second and last):
        return None
    eigenvector, length = list(attained.hypotheses)[:2]
    first = headed(("Take any point that is allowed.",), first)
    return (*first, *headed(("Now take one with ", eigenvector, " and ", length, "."), second), *last)


def _one_factor_apart(term: Term) -> Term:
    if term.op is not ops.power or term.args[1].op is not Op.SIZE or term.args[1].data.constant < 1:
        return term
    return build.mul(term.args[0], ops.power(term.args[0], build.size(term.args[1].data - 1)))


def _by_induction(desk: Desk, goal: Statement, base: Sequent, step: Sequent) -> Rows | None:
    (supposed,), name = step.hypotheses, exponent_in(goal) or ""
    is_alone = all(name not in size.names for each in (goal, *desk.hypotheses) for x in each.walk() for size in x.shape)
    if not is_alone or any(x.op is Op.SIZE and name in x.data.names for h in desk.hypotheses for x in h.walk()):
        return None
    back = {exponent_in(supposed) or "": Size.of(name)}
    start = desk.checked((Row(base.goal, Why.of("write out the first power")),))
    later = step.goal.map(lambda side: resize(side, back))
    split, inside = later.map(partial(transform, change=_one_factor_apart)), desk.assuming([goal]).within_a_case()
    onward = _between(inside, later, split, Why.of("take one factor apart")) or _given_in(
        desk, Sequent.of(later, [goal])
    )
    last = desk.checked((Row(goal, Why(("by induction on ", build.size(name)))),))
    if not (start and onward and last):
        return None
    return (*headed(("First, at 1.",), start), *headed(("Then suppose that ", goal, "."), onward), *last)
