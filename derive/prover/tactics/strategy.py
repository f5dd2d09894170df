"""The order in which tactics are tried."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from derive import operators as ops
from derive.kernel.algebra import Algebra
from derive.kernel.inference import sign_cases
from derive.kernel.normal_form import Fact, FactKind, NoNormalForm, Normaliser
from derive.kernel.polynomial import Letter, Polynomial
from derive.kernel.renaming import bound_name
from derive.operators.extremes import largest
from derive.operators.inverses import DEFINITE
from derive.prover.search.completion import Contradiction
from derive.prover.search.inferences import Absurd, Cases, Derived, Given, Inference, Supposed
from derive.prover.tactics import (
    cancellation,
    determinants,
    elementary,
    entries,
    equalities,
    exponentials,
    inverses,
    laws,
    orders,
    ranks,
    series,
    signs,
    small_sizes,
    spectra,
    structure,
    summands,
    triangular,
)
from derive.prover.tactics.decompositions import invert_by_components
from derive.prover.tactics.quadratic_forms import by_contraction, by_quadratic_form
from derive.prover.tactics.workspace import Tactics, Workspace, first
from derive.rules import definiteness
from derive.rules.sequent import Sequent
from derive.terms import Op, Statement
from derive.terms.existence import indices_in, symbols_in

_ROUNDS = 8
_FIRST_WORK = 1000  # of completion; each round has twice that of the one before
_MOST_MOVES = 4
_DEEPEST_CASE = 4


def _consequences(space: Workspace, step: Inference) -> None:
    with space.limited(0):
        if step.fact.kind is FactKind.DEFINITE:
            space.learn(space.use(definiteness.WEAKEN, A=step.value))
            space.learn(space.use(DEFINITE, A=step.value))
        elif step.fact.kind is FactKind.SEMIDEFINITE:
            signs.consequences(space, step)
        else:
            inverses.consequences(space, step)


_SIGNS = [
    signs.known,
    laws.by_law,
    signs.by_monomial,
    structure.by_entries,
    entries.by_typical_entry,
    entries.by_variance,
    entries.by_terms,
    exponentials.by_fractions,
    exponentials.by_arguments,
    structure.by_blocks,
    structure.by_largest_entry,
    signs.by_roots,
    by_contraction,
    spectra.by_matrix_order,
]
_HARDER_SIGNS = [
    signs.by_squares,
    signs.by_scalar_factors,
    signs.by_congruence,
    signs.by_monotony,
    by_quadratic_form,
    spectra.by_stronger_order,
]
# These choose the values at which a rule is used, as the factors of a determinant's argument.
_STUDIES = {
    ops.det: [determinants.describe_determinant, triangular.describe_determinant, series.describe_product],
    ops.adj: [determinants.describe_adjugate],
    ops.log: [series.describe_logarithm, elementary.describe_logarithm],
    ops.exp: [exponentials.describe_exponential],
    ops.power: [elementary.describe_power, series.describe_power],
    ops.absolute: [elementary.describe_absolute],
    ops.sign: [elementary.describe_absolute],
    ops.diag: [structure.describe_diagonal, orders.describe_mask],
    **{kind: [elementary.describe_norm] for kind in ops.NORMS},
    ops.max_norm: [elementary.describe_norm, series.describe_max_norm],
    ops.hadamard: [triangular.describe_mask],
    largest: [series.describe_largest],
    **spectra.STUDIES,
}
TACTICS = Tactics(
    goals={
        FactKind.ZERO: [equalities.by_reduction, laws.by_law, exponentials.by_fractions],
        FactKind.SEMIDEFINITE: [*_SIGNS, signs.by_projection, *_HARDER_SIGNS],
        FactKind.DEFINITE: [*_SIGNS, signs.by_invertibility, *_HARDER_SIGNS],
        FactKind.INJECTIVE: [
            inverses.known,
            inverses.by_factors,
            laws.by_law,
            inverses.by_letter,
            structure.by_entries,
            entries.by_typical_entry,
            inverses.by_sign,
            inverses.by_other_inverses,
        ],
    },
    letters={
        **{operator: [elementary.reduce_arguments, *_STUDIES.get(operator, ())] for operator in ops.OPERATORS.values()},
        ops.pinv: [inverses.describe_inverse, structure.invert_diagonal, invert_by_components],
        Op.BLOCK: [structure.describe_block],
        Op.ONES: [structure.describe_ones],
        Op.UNIT: [structure.describe_unit, orders.describe_place],
        Op.APPLIED: [elementary.reduce_arguments],
        Op.SUM: [series.describe_series, series.describe_diagonal, structure.describe_sum],
    },
    parts=laws.parts_to_rewrite,
    rewrite=laws.rewrite,
    consequences=_consequences,
)


def derive(sequent: Sequent, algebra: Algebra) -> Derived | None:
    """A certificate for a goal that no reformulation makes simpler."""
    reader = Normaliser(algebra)
    goal = reader.fact(sequent.goal)
    if goal.is_evident:
        return Derived(sequent, algebra, Inference(goal))
    step = _prove(goal, _givens(sequent, reader), reader)
    return Derived(sequent, algebra, step) if step else None


def remainder(sequent: Sequent, reader: Normaliser) -> Polynomial:
    """What is left of the difference of the goal's sides after a short completion."""
    value = reader.fact(sequent.goal).value
    space = Workspace(value, reader, TACTICS)
    _assume(space, _givens(sequent, reader))
    space.equations.advance(_FIRST_WORK)
    return space.reduce(value)


def _givens(sequent: Sequent, reader: Normaliser) -> list[Given]:
    return [step for hypothesis in _relevant(sequent) for step in _instances(hypothesis, sequent.goal, reader)]


def _relevant(sequent: Sequent) -> list[Statement]:
    """The hypotheses that share a symbol with the goal, or with one that does; and those on sizes alone."""
    groups = {hypothesis: set(symbols_in(hypothesis)) for hypothesis in sequent.hypotheses}
    reached = set(symbols_in(sequent.goal) or symbols_in(*groups))  # a rank may bear on a claim about sizes
    while more := [group for group in groups.values() if group & reached and group - reached]:
        reached.update(*more)
    return [hypothesis for hypothesis, group in groups.items() if group <= reached]


def _instances(hypothesis: Statement, goal: Statement, reader: Normaliser) -> Iterator[Given]:
    """The hypothesis, with each of its indices as one of the goal or as that of a sum."""
    indices, wanted = indices_in(hypothesis), indices_in(goal)
    choices = [
        [reader.algebra.unit(bound_name(k), index.shape.rows), *(reader(i) for i in wanted if i.shape == index.shape)]
        for k, index in enumerate(indices)
    ]
    for units in product(*choices):
        values = dict(zip(indices, units, strict=True))
        try:
            yield Given((Normaliser(reader.algebra, values) if values else reader).fact(hypothesis), hypothesis, values)
        except NoNormalForm:
            return


def _assume(space: Workspace, steps: Sequence[Inference]) -> None:
    """Equations come last, since their letters may need the other hypotheses to exist."""
    for step in steps:
        space.keep(step)
    for step in sorted(steps, key=lambda step: step.fact.kind is FactKind.ZERO):
        if step.fact.kind is FactKind.ZERO:
            structure.split_equation(space, step)
        else:
            space.learn(step)
            space.meet(step.value)
    space.begin()


def _prove(goal: Fact, givens: Sequence[Inference], reader: Normaliser) -> Inference | None:
    space, givens = Workspace(goal.value, reader, TACTICS), orders.at_each_index(givens, goal.value, reader)
    space.supposed = [step.fact for step in givens if isinstance(step, Supposed)]
    space.by_cases = cache(lambda fact: _by_cases(space, fact, givens, reader))
    _assume(space, givens)
    _of_indices(space, goal.value)
    exponentials.relate_exponentials(space)
    entries.pick_hypotheses(space)
    if goal.kind is FactKind.ZERO:
        entries.cancel_termwise(space, goal.value)
    else:
        exponentials.bound_logarithms(space)
    for round_ in range(_ROUNDS):
        space.effort = min(round_ + 1, _MOST_MOVES)
        if step := _attempt(space, goal):
            return step
        if not round_ and (step := small_sizes.by_writing_out(space, goal)):
            return step
        before = len(space.known), list(space.equations.equations)
        if round_ == _round_for_cases(space) and (step := _by_cases(space, goal, givens, reader)):
            return step
        for tactic in (series.by_bounding_each, summands.by_summands) if round_ == (goal.kind is FactKind.ZERO) else ():
            if step := tactic(space, goal, lambda part: _prove(part, givens, reader)):
                return step
        _enrich(space, goal.value, is_first=not round_)
        space.equations.advance(_FIRST_WORK << round_, goal.value if goal.kind is FactKind.ZERO else None)
        if goal.kind is FactKind.ZERO and (step := space.equations.vanishes(goal.value)):
            return step
        space.review()
        is_stuck = space.equations.is_complete and before == (len(space.known), list(space.equations.equations))
        if is_stuck and (round_ + 1 >= _MOST_MOVES or (goal.kind is FactKind.ZERO and round_)):
            break
    return _attempt(space, goal)


def _of_indices(space: Workspace, goal: Polynomial) -> None:
    if orders.is_at_work(space):
        with space.limited(1):
            orders.settle(space)
            orders.whole_equations(space)
            for study in (entries.pick_entries, orders.use_trichotomy, triangular.study_entries):
                study(space, space.reduce(goal))


def _attempt(space: Workspace, goal: Fact) -> Inference | None:
    step = space.show(*goal)
    if step or goal.kind is not FactKind.ZERO:
        return step
    tactics = (equalities.by_clearing, equalities.by_monotony, equalities.by_norm, spectra.by_two_bounds)
    return first(tactic(space, goal.value) for tactic in tactics)


def _enrich(space: Workspace, goal: Polynomial, is_first: bool) -> None:
    """Learn what the goal's remainder and the equations suggest."""
    with space.limited(1):
        structure.sum_equations(space)
        structure.simplify_sums(space, space.sums)
        determinants.of_equations(space)
        ranks.cancel_independent(space)
        cancellation.cancel_factors(space)
        for step in space.hypotheses(FactKind.DEFINITE, FactKind.SEMIDEFINITE):
            structure.sign_of_blocks(space, step)
        if not is_first:
            cancellation.invert_known(space)
            for step in space.hypotheses(FactKind.ZERO):
                signs.split_zero_sum(space, step)
            determinants.multiply_out(space, space.reduce(goal))
        for study in (equalities.study_atoms, structure.exchange_diagonals, elementary.merge_exponentials):
            study(space, space.reduce(goal))
        for study in (entries.pick_entries, entries.simplify_runs, entries.cancel_termwise):
            study(space, space.reduce(goal))
        elementary.take_logarithms(space)
        _of_indices(space, goal)


def _round_for_cases(space: Workspace) -> int:
    """An absolute value has bounds that are worth trying first. A sign and a maximum have none."""
    kinds = {letter.op for letter in _nested_letters(space.reduce(space.goal))}
    return 0 if space.supposed or kinds & {ops.sign, ops.larger} or orders.is_at_work(space) else 1


def _by_cases(space: Workspace, goal: Fact, givens: Sequence[Inference], reader: Normaliser) -> Inference | None:
    """Split on the sign of what the innermost |·|, sign or max in the goal leaves open."""
    undecided = space.reduce(goal.value)
    kinks = [x for x in _nested_letters(undecided) if x.op in (ops.absolute, ops.sign, ops.larger)]
    scalar = orders.open_condition(space, undecided) if goal.value == space.goal else None
    if not (kinks or scalar) or len(space.supposed) >= _DEEPEST_CASE:
        return None
    if not scalar:
        kink = min(kinks, key=lambda letter: letter.weight)
        scalar = kink.args[0] - kink.args[1] if kink.op is ops.larger else kink.args[0]
    branches = []
    for case in sign_cases(scalar):
        try:
            step = None if case in space.supposed else _prove(goal, [*givens, Supposed(case)], reader)
        except Contradiction as contradiction:
            step = Absurd(goal, contradiction.args)
        if not step:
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
