"""Reading the given and the formulas together: survey, search, name the sizes, build the terms, grow the scope."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf

from derive.notation.elaboration import (
    algebra,
    calculus,
    calls,
    conditions,
    constraints,
    counting,
    differentials,
    families,
    functions,
    gaussians,
    growth,
    kinship,
    labels,
    lookalikes,
    newcomers,
    norms,
    omissions,
    products,
    randomness,
    ranges,
    restrictions,
    shifts,
    side_conditions,
    spectra,
    statements,
    symbols,
    unlikely_shapes,
    unsaid,
    written_names,
)
from derive.notation.elaboration.naming import Naming
from derive.notation.elaboration.reader import Choices, Meanings, Reader, changed_sizes
from derive.notation.elaboration.search import MAX_RIVALS, Elaborated, Readings, fit_shapes
from derive.notation.elaboration.survey import Survey
from derive.notation.limits import check_extent
from derive.notation.scope import Reading, Scope
from derive.notation.syntax import Kind, Node, clauses, symbol_name
from derive.terms import InputError, Op, ShapeError, Size, Statement, Term, UnsettledShapes, build
from derive.terms.binding import free_symbols
from derive.terms.existence import symbols_in

Item = Term | tuple[Statement, ...]
_MOST_PASSES = 6


def _misplaced(reader: Reader, node: Node) -> Term:
    raise InputError("expected an expression here")


_MEANINGS: Meanings = dict.fromkeys(Kind, _misplaced) | {
    Kind.NUMBER: lambda reader, node: build.number(node.data),
    Kind.NAME: written_names.name,
    Kind.TERM: symbols.given_term,
    Kind.GROUP: algebra.group,
    Kind.ADD: algebra.add,
    Kind.NEG: lambda reader, node: build.neg(reader.term(node.args[0])),
    Kind.PRODUCT: products.product,
    Kind.FRACTION: algebra.fraction,
    Kind.POWER: counting.power,
    Kind.TRANSPOSE: counting.transpose,
    Kind.SUBSCRIPT: spectra.subscript,
    Kind.BARS: norms.bars,
    Kind.NORM: norms.norm,
    Kind.BLOCK: algebra.block,
    Kind.FUNCTION: calls.function,
    Kind.CALL: functions.call,
    Kind.PIECES: restrictions.in_cases,
    Kind.DIFFERENTIAL: differentials.differential,
    Kind.SUM: ranges.indexed,
    Kind.PROD: ranges.indexed,
    Kind.GATHERED: ranges.gathered,
    Kind.INDICATOR: restrictions.indicator,
    Kind.GIVEN: conditions.conditioned,
    Kind.DERIVATIVE: calculus.derivative,
    Kind.AT: calculus.evaluated,
    Kind.OPTIMUM: calculus.optimum,
}


def read_trees(
    formulas: Sequence[Node], given: Sequence[Node], scope: Scope, unknowns: int = 0, explains: bool = True
) -> Readings:
    formulas, given = _without_quantifiers(*side_conditions.attached(formulas, given, scope), scope)
    trees = differentials.with_differentials([*formulas, *given], scope)
    formulas, given = trees[: len(formulas)], trees[len(formulas) :]
    formulas, given = gaussians.with_names_written_out(formulas, given)
    survey = Survey(formulas, given, scope, formulas[len(formulas) - unknowns :])
    survey.indices |= labels.more_indices(survey)
    scope = survey.scope = growth.make_room(scope, survey)

    def attempt(choices: Choices, is_lenient: bool = False) -> tuple[Reader, InputError | None]:
        draft = Reader(_MEANINGS, survey, scope, choices, is_lenient=is_lenient)
        try:
            growth.fit_redeclared(draft)
            _read_all(draft, formulas, given)
        except InputError as error:
            return draft, error
        return draft, None

    def read(answers: Choices, most_cost: float) -> Reading:
        outcome = fit_shapes(attempt, answers, scope.patience // (1 if most_cost == inf else 8), most_cost)
        if outcome.error and not explains:
            raise InputError("no reading fits", outcome.error.span)
        naming = Naming(outcome.draft)
        solved = naming.solve(strict=outcome.error is None)
        resized = changed_sizes(solved)
        grown = growth.with_sizes(scope, survey, naming, resized)
        reader, items, facts = _final(outcome, grown, solved, formulas, given)
        _find_gaps(reader, items, unknowns)
        functions.find_gaps(reader, [*scope.facts, *facts])
        if naming.has_loose_size and survey.has_products:
            reader.gap("Which size has the I or the 1? Write it, as in I_2.", None, spoils_proofs=len(survey.sizes) > 1)
        facts += shifts.at_other_times(reader, facts)
        facts += unsaid.by_custom(reader, facts)
        inferred = growth.finish(grown, reader, facts, naming.guesses)
        doubts = (*naming.doubts, *reader.doubts.values())
        return Reading(items, grown, inferred, resized, doubts, outcome.cost, families.strain(reader))

    try:
        # A rival costs a whole reading, so a long text gets fewer of them.
        return Readings(read, min(MAX_RIVALS, scope.patience // (1 + len(survey.nodes))))
    except ShapeError as error:
        lenient = partial(attempt, is_lenient=True)
        error.excuse = error.excuse or _excuse(fit_shapes(lenient, {}, scope.patience // 8, inf))
        raise


def _find_gaps(reader: Reader, items: Sequence[Item], count: int) -> None:
    """With a `count` of unknowns, the items are an objective, its constraints and those unknowns."""
    unknowns = [item for item in items[len(items) - count :] if isinstance(item, Term)]
    kinship.find_gaps(reader)
    newcomers.find_gaps(reader)
    lookalikes.find_gaps(reader)
    differentials.find_gaps(reader)
    unlikely_shapes.find_gaps(reader, unknowns)
    if unknowns and isinstance(objective := items[0], Term):
        stated = [each for item in items if not isinstance(item, Term) for each in item]
        bound_only = {*symbols_in(*stated)} - {*free_symbols(objective)}  # Nothing else is meant to vary with these.
        kinship.check_variables(reader, objective, *(each for each in unknowns if each not in bound_only))
        constraints.check_subjects(reader, objective, unknowns, stated)


def _excuse(lenient: Elaborated) -> str:
    answers = [doubt.answer for doubt in lenient.draft.doubts.values() if doubt.taken]
    if isinstance(lenient.error, ShapeError) or not answers:
        return ""
    says, moves = (" and ".join(dict.fromkeys(parts)) for parts in zip(*(each[:2] for each in answers), strict=True))
    return f"The shapes fit only if {says}. If that is meant, {moves}."


def _without_quantifiers(formulas: Sequence[Node], given: list[Node], scope: Scope) -> tuple[list[Node], list[Node]]:
    """A claim is about all values anyway, so its ∀ only brings hypotheses. A given can range only over an index."""
    for every in (clause for clause in given if clause.kind is Kind.EVERY):
        if any(symbol_name(part) not in scope.indices for part in every.args):
            raise InputError("a given cannot hold for all values of a symbol; state it as A ⪰ 0 or A = B", every.span)
    given, plain = [clause for clause in given if clause.kind is not Kind.EVERY], []
    for formula in formulas:
        *stated, last = clauses(formula)
        if last.kind is Kind.EVERY:
            hypotheses = [part for part in last.args if not symbol_name(part)]
            if hypotheses and len(formulas) > 1:
                raise InputError("state what follows ∀ as given", last.span)
            given, formula = given + hypotheses, replace(formula, args=tuple(stated))
        plain.append(formula)
    return plain, given


def _final(
    outcome: Elaborated, scope: Scope, solved: Mapping[Hashable, Size], formulas: Sequence[Node], given: Sequence[Node]
) -> tuple[Reader, list[Item], list[Statement]]:
    """What a formula means may turn on a fact, and so may another fact. So passes go on until the facts are settled."""
    known: list[Statement] | None = None
    for _ in range(_MOST_PASSES):
        reader = Reader(_MEANINGS, outcome.draft.survey, scope, outcome.draft.choices, solved, known)
        items, facts = _pass(reader, outcome, formulas, given)
        if not reader.asks_for_facts or known == [*scope.facts, *facts]:
            return reader, items, facts
        known = [*scope.facts, *facts]
    raise InputError("the givens depend on one another too deeply; state those that define a symbol with :=")


def _pass(
    reader: Reader, outcome: Elaborated, formulas: Sequence[Node], given: Sequence[Node]
) -> tuple[list[Item], list[Statement]]:
    """If no draft fits, this fails where the best one did, and can name the sizes in its message."""
    try:
        items, facts = _read_all(reader, formulas, given)
    except ShapeError as error:
        lookalikes.find_excuses(reader)
        shifts.of_definitions(reader)
        unlikely_shapes.find_intercepts(reader, has_failed=True)
        if outcome.error is not None and outcome.is_certain and not reader.is_in_given:
            error.excuse = next((gap.question for gap in reader.gaps), "")
            raise
        move = "" if reader.is_in_given or error.misfit.mend else "; declare the shapes of the symbols"
        move = next((f"{'' if error.misfit.mend else '.'} {gap.question}" for gap in reader.gaps), move)
        kind = InputError if reader.is_in_given or reader.gaps else UnsettledShapes
        raise kind(error.message + move, error.span) from None
    if outcome.error is not None:
        raise InputError("the shapes here cannot be worked out; declare those of the symbols", outcome.error.span)
    for item in (*items, tuple(facts)):
        for term in [item] if isinstance(item, Term) else (side for each in item for side in each.sides):
            omissions.check_use(check_extent(term))
    return items, facts


def _read_all(reader: Reader, formulas: Sequence[Node], given: Sequence[Node]) -> tuple[list[Item], list[Statement]]:
    facts = []
    for clause in (*given, *unsaid.shared_bounds(reader, given)):
        if clause.kind is not Kind.CHAIN:
            raise InputError("a given needs a relation or a property, such as X: n x p or A symmetric", clause.span)
        reader.clause = clause
        if clause.args[-1].kind is not Kind.MAPPING:
            facts += restrictions.restricted(reader, clause, statements.chain(reader, clause, "given"))
    for name in reader.survey.definitions:
        symbols.definition(reader, name)
    reader.is_in_given = False
    return [_read_formula(reader, formula) for formula in formulas], facts + randomness.by_use(reader, facts)


def _objective(reader: Reader, formula: Node) -> Term:
    with reader.at(formula):
        if not (term := reader.term(formula)).is_scalar and term.op is not Op.OPTIMUM:
            raise ShapeError(f"the objective is {term.shape}, not a scalar; take its trace or its squared norm")
    return term


def _read_formula(reader: Reader, formula: Node) -> Item:
    reader.clause = formula
    if formula.kind not in (Kind.CHAIN, Kind.LIST):
        return _objective(reader, formula) if formula is reader.survey.objective else reader.term(formula)
    found = []
    for clause in clauses(formula):
        if clause.kind is not Kind.CHAIN:
            raise InputError("a list is not a formula; give one at a time, or put values in brackets", clause.span)
        reader.clause = clause
        if not (stated := statements.chain(reader, clause, "claim")):
            raise InputError("a shape is not a claim; it belongs with what is given", clause.span)
        found += restrictions.restricted(reader, clause, stated)
    return tuple(found)
