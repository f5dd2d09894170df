"""The order in which tactics are tried."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from derive.kernel.algebra import Algebra
from derive.kernel.certificate import Cases, Derived, Given, Sequent, Step, Supposed
from derive.kernel.check import sign_cases
from derive.kernel.normal_form import Fact, Kind, Reader, Unreadable, bound_name
from derive.kernel.polynomial import Letter, Polynomial
from derive.proof.tactics import determinants, equalities, functions, inverses, signs, structure
from derive.proof.tactics.workspace import Tactics, Workspace, first
from derive.rules import definiteness
from derive.rules.inverses import DEFINITE
from derive.terms import Op, Statement, Term
from derive.terms.binding import free_symbols

_ROUNDS = 8
_FIRST_WORK = 1000  # of completion; each round has twice that of the one before
_MOST_MOVES = 4
_DEEPEST_CASE = 4


def _consequences(space: Workspace, step: Step) -> None:
    with space.limited(0):
        if step.fact.kind is Kind.DEFINITE:
            space.learn(space.use(definiteness.WEAKEN, A=step.value))
            space.learn(space.use(DEFINITE, A=step.value))
        elif step.fact.kind is Kind.SEMIDEFINITE:
            signs.consequences(space, step)
        else:
            inverses.consequences(space, step)


_SIGNS = [signs.known, signs.by_monomial, structure.by_entries]
_HARDER_SIGNS = [signs.by_squares, signs.by_scalar_factors, signs.by_congruence, signs.by_monotony]
TACTICS = Tactics(
    goals={
        Kind.ZERO: [equalities.by_reduction],
        Kind.SEMIDEFINITE: [*_SIGNS, signs.by_projection, *_HARDER_SIGNS],
        Kind.DEFINITE: [*_SIGNS, signs.by_invertibility, *_HARDER_SIGNS],
        Kind.INJECTIVE: [
            inverses.known,
            inverses.by_factors,
            inverses.by_letter,
            structure.by_entries,
            inverses.by_sign,
            inverses.by_other_inverses,
        ],
    },
    letters={
        Op.PINV: [inverses.describe_inverse],
        Op.DET: [functions.reduce_arguments, determinants.describe_determinant],
        Op.LOG: [functions.reduce_arguments, functions.describe_logarithm],
        Op.EXP: [functions.reduce_arguments],
        Op.POWER: [functions.reduce_arguments, functions.describe_power],
        Op.ABS: [functions.reduce_arguments, functions.describe_absolute],
        Op.SIGN: [functions.reduce_arguments, functions.describe_absolute],
        Op.LARGER: [functions.reduce_arguments, functions.describe_larger],
        Op.NORM: [functions.reduce_arguments, functions.describe_norm],
        Op.DIAG: [functions.reduce_arguments, structure.describe_diagonal],
        Op.BLOCK: [structure.describe_block],
        Op.ONES: [structure.describe_ones],
        Op.UNIT: [structure.describe_unit],
        Op.SUM: [structure.describe_sum],
    },
    consequences=_consequences,
)


def derive(sequent: Sequent, algebra: Algebra) -> Derived | None:
    """A certificate for a goal that no reformulation makes simpler."""
    reader = Reader(algebra)
    goal = reader.fact(sequent.goal)
    if goal.is_evident:
        return Derived(algebra, Step(goal))
    givens = [step for hypothesis in _relevant(sequent) for step in _instances(hypothesis, sequent.goal, reader)]
    step = _prove(goal, givens, algebra, reader.known)
    return step and Derived(algebra, step)


def _symbols(statement: Statement) -> set[Term]:
    return {symbol for side in statement.sides for symbol in free_symbols(side) if symbol.op is Op.SYMBOL}


def _relevant(sequent: Sequent) -> list[Statement]:
    """The hypotheses that share a symbol with the goal, or with one that does; and those on sizes alone."""
    reached, size = _symbols(sequent.goal), -1
    while size < len(reached):
        size = len(reached)
        reached = reached.union(*(s for h in sequent.hypotheses if reached & (s := _symbols(h))))
    return [hypothesis for hypothesis in sequent.hypotheses if _symbols(hypothesis) <= reached]


def _instances(hypothesis: Statement, goal: Statement, reader: Reader) -> Iterator[Given]:
    """The hypothesis, with each of its indices as one of the goal or as that of a sum."""
    indices, wanted = (
        list(dict.fromkeys(s for side in statement.sides for s in free_symbols(side) if s.op is Op.UNIT))
        for statement in (hypothesis, goal)
    )
    choices = [
        [reader.algebra.unit(bound_name(k), index.shape.rows), *(reader(i) for i in wanted if i.shape == index.shape)]
        for k, index in enumerate(indices)
    ]
    for units in product(*choices):
        values = dict(zip(indices, units, strict=True))
        try:
            yield Given((Reader(reader.algebra, values) if values else reader).fact(hypothesis), hypothesis, values)
        except Unreadable:
            return


def _prove(goal: Fact, givens: Sequence[Step], algebra: Algebra, written: Mapping[Term, Polynomial]) -> Step | None:
    space = Workspace(algebra, TACTICS, written)
    space.supposed = [step.fact for step in givens if isinstance(step, Supposed)]
    space.assume(givens)
    for round_ in range(_ROUNDS):
        space.effort = min(round_ + 1, _MOST_MOVES)
        if step := _attempt(space, goal):
            return step
        before = len(space.known), list(space.equations.equations)
        _enrich(space, goal.value)
        if round_ == 1 and (step := _by_cases(space, goal, givens)):
            return step
        space.equations.advance(_FIRST_WORK << round_, goal.value if goal.kind is Kind.ZERO else None)
        if goal.kind is Kind.ZERO and (step := space.equations.vanishes(goal.value)):
            return step
        space.review()
        is_stuck = space.equations.is_complete and before == (len(space.known), list(space.equations.equations))
        if is_stuck and (round_ + 1 >= _MOST_MOVES or (goal.kind is Kind.ZERO and round_)):
            break
    return _attempt(space, goal)


def _attempt(space: Workspace, goal: Fact) -> Step | None:
    step = space.show(*goal)
    if step or goal.kind is not Kind.ZERO:
        return step
    tactics = (equalities.by_clearing, equalities.by_monotony, equalities.by_norm)
    return first(tactic(space, goal.value) for tactic in tactics)


def _enrich(space: Workspace, goal: Polynomial) -> None:
    """Learn what the goal's remainder and the equations suggest."""
    with space.limited(1):
        structure.sum_equations(space)
        determinants.of_equations(space)
        equalities.cancel_factors(space)
        if space.effort > 1:
            equalities.invert_known(space)
        for study in (
            equalities.study_atoms,
            structure.exchange_diagonals,
            functions.merge_exponentials,
            *([determinants.multiply_out] if space.effort > 1 else []),
        ):
            study(space, space.reduce(goal))
        functions.take_logarithms(space)


def _by_cases(space: Workspace, goal: Fact, givens: Sequence[Step]) -> Step | None:
    """Split on the sign of what the innermost |·|, sign or max in the goal leaves open."""
    undecided = space.reduce(goal.value)
    kinks = [x for x in _nested_letters(undecided) if x.op in (Op.ABS, Op.SIGN, Op.LARGER)]
    if not kinks or len(space.supposed) >= _DEEPEST_CASE:
        return None
    kink = min(kinks, key=lambda letter: letter.weight)
    scalar = kink.args[0] - kink.args[1] if kink.op is Op.LARGER else kink.args[0]
    branches = []
    for case in sign_cases(scalar):
        if case in space.supposed or not (
            step := _prove(goal, [*givens, Supposed(case)], space.algebra, space.written)
        ):
            return None
        branches.append(step)
    return Cases(goal, branches, scalar)


def _nested_letters(value: Polynomial) -> list[Letter]:
    found = list(value.letters)
    for letter in found:
        found += [
            inner for arg in letter.args if letter.op is not Op.SUM for inner in arg.letters if inner not in found
        ]
    return found
